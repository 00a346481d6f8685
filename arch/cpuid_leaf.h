/* CPUID leaves that a CPU may lack. */
#pragma once

#include "arch/x86.h"

#define LEAF_FEATURES            0x00000001U
#define LEAF_STRUCTURED_FEATURES 0x00000007U
#define LEAF_XSAVE               0x0000000DU
#define LEAF_EXTENDED_MAX        0x80000000U
#define LEAF_EXTENDED_FEATURES   0x80000001U
#define LEAF_L2_L3               0x80000006U
#define LEAF_CAPACITY            0x80000008U
#define LEAF_CACHES              0x8000001DU
#define LEAF_ENCRYPTION          0x8000001FU

/* All zero above the highest leaf, where a CPU may give another leaf's values. */
static inline struct cpuid_regs cpuid_leaf(uint32_t leaf, uint32_t subleaf)
{
    return leaf <= cpuid(leaf & LEAF_EXTENDED_MAX, 0).eax ? cpuid(leaf, subleaf) : (struct cpuid_regs){0};
}
