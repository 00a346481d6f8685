/* The capability word, CPUID Fn8000_001B EAX, and its names. */
#pragma once

#include "lib/base/bits.h"

#define CAP_AVAIL           (1U << 0)
#define CAP_FETCH_SAM       (1U << 1)
#define CAP_OP_SAM          (1U << 2)
#define CAP_RDWR_OP_CNT     (1U << 3)
#define CAP_OP_CNT          (1U << 4)
#define CAP_BRN_TRGT        (1U << 5)
#define CAP_OP_CNT_EXT      (1U << 6)
#define CAP_RIP_INVALID_CHK (1U << 7)
#define CAP_OP_BRN_FUSE     (1U << 8)
#define CAP_FETCH_CTL_EXTD  (1U << 9)
#define CAP_OP_DATA4        (1U << 10)
#define CAP_ZEN4            (1U << 11)
#define CAP_LDLAT           (1U << 12)
#define CAP_DIS             (1U << 13)
#define CAP_FETCHLAT        (1U << 14)
#define CAP_BIT63_FILTER    (1U << 15)
#define CAP_STRMST          (1U << 16) /* grants RmtSocket too */
#define CAP_BUFFER          (1U << 17)
#define CAP_MEM_PROFILER    (1U << 18)
#define CAP_DTLB_PGSIZE     (1U << 19)

#define CAPS_KNOWN 0xFFFFFU

/* What a CPU with IBS and no valid capability word has. */
#define CAPS_BASIC (CAP_AVAIL | CAP_FETCH_SAM | CAP_OP_SAM)

/* Any one of these brings the register. */
#define CAPS_OP_CTL2    (CAP_DIS | CAP_BIT63_FILTER | CAP_STRMST)
#define CAPS_FETCH_CTL2 (CAP_DIS | CAP_BIT63_FILTER | CAP_FETCHLAT)

#define CAPS_TEXT_SIZE 320

struct cap_name {
    uint32_t cap;
    const char *name; /* Linux's, where it has one */
};

/* In bit order. One bit has two names. */
extern const struct cap_name cap_names[];
extern const size_t cap_name_count;

/* The first name of the lowest bit in `caps`, which must be a known one. */
const char *cap_name(uint32_t caps);

/* Every name of every bit, separated by spaces; an unknown one is "bit21", and no bit is "none". Returns `text`. */
const char *caps_format(uint32_t caps, char text[CAPS_TEXT_SIZE]);
