/* The core's performance counters. They count IBS's own tags, and no other event. */
#pragma once

#include "tests/model/cpu.h"

/* The unit masks of events 0x1CF and 0x188. */
enum tag_event {
    OP_TAGGED = 0x01,
    OP_RETIRED = 0x02,
    OP_ROLLED_OVER = 0x04,
    FETCH_TAGGED = 0x02,
    FETCH_DROPPED = 0x04,
    TAG_FILTERED = 0x08,
    TAG_VALID = 0x10,
};

/* CPUID Fn8000_0001 ECX bit 23, PerfCtrExtCore, and Fn8000_0022. */
bool pmc_present(void);
struct cpuid pmc_cpuid_leaf(void);

void pmc_reset(struct cpu *cpu);
void pmc_count(struct cpu *cpu, enum unit_id unit, enum tag_event event);

/* An access returns false for #GP. pmc_read() is RDPMC. */
bool pmc_owns_msr(uint32_t msr);
bool pmc_access_msr(struct cpu *cpu, uint32_t msr, bool write, uint64_t *value);
bool pmc_read(const struct cpu *cpu, uint32_t counter, uint64_t *value);

/* A hash of all that software must put back. */
uint64_t pmc_audit(const struct cpu *cpu);
