/* A kernel is a loop in nasm that describes each of its own instructions. arch/kernels/kernel.inc emits all this. */
#pragma once

#include "lib/base/bits.h"

/* Instruction set extensions beyond SSE2. */
#define ISA_SSE4A     (1U << 0)
#define ISA_AVX       (1U << 1)
#define ISA_AVX512    (1U << 2)
#define ISA_CLZERO    (1U << 3)
#define ISA_MOVDIRI   (1U << 4)
#define ISA_MOVDIR64B (1U << 5)
#define ISA_PAGES_1G  (1U << 6)

/* What an instruction does. One with none of these works on registers alone. */
#define SITE_LOAD            (1U << 0)
#define SITE_STORE           (1U << 1)
#define SITE_STREAMING       (1U << 2) /* a MOVNT store, which must set StrmSt */
#define SITE_MAYBE_STREAMING (1U << 3) /* a store of which public documents do not say */
#define SITE_BRANCH          (1U << 4)
#define SITE_OTHER           (1U << 5) /* a fence, flush, prefetch or the like */
#define SITE_MARKED          (1U << 6) /* the instruction that a check is about */

struct site {
    const char *mnemonic;
    uint32_t offset; /* from the kernel's entry */
    uint32_t target; /* of a branch that names one, from the kernel's entry; otherwise 0 */
    uint16_t flags;
    uint16_t width_bytes; /* of its memory access */
    uint32_t length;
};

/* Runs `iterations` (at least 1) of the loop. Each kernel says what it makes of the arguments and what it returns. */
typedef uint64_t kernel_entry(uint8_t *base, uint64_t iterations, uint64_t stride, uint64_t value);

struct kernel {
    const char *name;
    kernel_entry *entry;
    const struct site *sites; /* every instruction, in address order */
    uint32_t site_count;
    uint32_t code_bytes;
    uint32_t ops_per_iteration; /* instructions between loop_begin and loop_end */
    uint32_t isa;               /* what it needs */
};

struct kernel_set {
    const struct kernel *const *kernels;
    size_t count;
};

/* One call of a kernel. */
struct job {
    const struct kernel *kernel;
    uint8_t *base;
    uint64_t iterations;
    uint64_t stride;
    uint64_t value;
    bool code_high; /* run it from the alias of the image whose addresses have bit 63 set */
};

/* NULL if there is none of that name. */
const struct kernel *kernel_find(const struct kernel_set *set, const char *name);

/* Both take an address in either mapping of the image. */
bool kernel_holds(const struct kernel *kernel, uint64_t address);

/* The instruction that starts exactly at `address`, or NULL. */
const struct site *kernel_site_at(const struct kernel *kernel, uint64_t address);

/* Whether a marked instruction, one of the kernel's own as against its book-keeping, has any of `flags`. */
bool kernel_marks_any(const struct kernel *kernel, uint32_t flags);
