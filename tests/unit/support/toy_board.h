/* A board of any size whose CPUs run workloads natively and make up op records for them, for tests of `record`. */
#pragma once

#include "lib/machine.h"

#define TOY_NO_CPU          UINT32_MAX
#define TOY_APIC_ID_SPACING 0x10001U
#define TOY_ZEN6            0x00B50F00U, 0x9FBFFU
#define TOY_ZEN4            0x00A10F11U, 0xBFFU

/* Tests set these after toy_board. */
extern struct toy {
    unsigned odd_cpu;                  /* the one that the three below apply to; all of them if TOY_NO_CPU */
    void (*spoil)(struct op_regs *op); /* changes each record before the filter sees it */
    bool hangs;
    enum {
        TOY_WORKS,
        TOY_DEAD,
        TOY_FILTER_IGNORED,
        TOY_FILTER_STALLS,
        TOY_NMI_LOST
    } sampling;
    unsigned visits_until_escape; /* 0 for never */
    unsigned visits;
} toy;

/* Two sockets, if there is more than one CPU. It lasts until the next call. */
const struct machine *toy_board(unsigned cpu_count, uint32_t signature, uint32_t caps);
