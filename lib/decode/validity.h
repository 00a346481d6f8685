/* Two rules that the text and the memory level share. */
#pragma once

#include "lib/ibs/sample.h"

/* Whether CacheHitSt goes with this DataSrc. */
static inline bool source_has_hit_state(const struct ibs_cpu *cpu, unsigned source)
{
    if (!cpu_has(cpu, CAP_ZEN4)) {
        return source == SOURCE_OLD_LOCAL_CACHE;
    }
    return source == SOURCE_EXT_LOCAL_CCX || source == SOURCE_EXT_NEAR_CCX || source == SOURCE_EXT_FAR_CCX;
}

static inline bool op_tlb_bits_valid(const struct ibs_cpu *cpu, uint64_t data3)
{
    return !cpu_has(cpu, CAP_DTLB_PGSIZE) || (data3 & OP_DATA3_PHY_ADDR_VALID);
}
