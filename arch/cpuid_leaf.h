/* CPUID leaves that a CPU may lack. */
#pragma once

#include "arch/x86.h"

#define CPUID_STRUCTURED 0x00000007U
#define CPUID_XSAVE      0x0000000DU
#define CPUID_L2_L3      0x80000006U
#define CPUID_CAPACITY   0x80000008U
#define CPUID_CACHES     0x8000001DU
#define CPUID_PERF_MON   0x80000022U

/* All zero above the highest leaf, where a CPU may give another leaf's values. */
static inline struct cpuid_regs cpuid_leaf(uint32_t leaf, uint32_t subleaf)
{
    return leaf <= cpuid(leaf & CPUID_EXTENDED_MAX, 0).eax ? cpuid(leaf, subleaf) : (struct cpuid_regs){0};
}
