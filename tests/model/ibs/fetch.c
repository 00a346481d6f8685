/* A fetch sample. Most fetches deliver the tagged instruction; a few are aborted, or killed before translation. */
#include "tests/model/config/config.h"
#include "tests/model/ibs/ibs.h"

#define FETCH_BLOCK_BYTES UINT64_C(32)
#define ABORTED_ODDS      16
#define KILLED_ODDS       32
#define ZERO_ADDRESS_ODDS 8
#define LEAST_HIT_CYCLES  4
#define MOST_HIT_CYCLES   12

#define MISS_BITS                                                                                                      \
    (FETCH_IC_MISS | FETCH_L1_TLB_MISS | FETCH_L2_TLB_MISS | FETCH_L2_MISS | FETCH_OC_MISS | FETCH_L3_MISS)

static uint64_t describe_misses(const struct cpu *cpu, struct service code)
{
    uint64_t bits = (code.tlb > LEVEL_L1 ? FETCH_L1_TLB_MISS : 0) | (code.tlb > LEVEL_L2 ? FETCH_L2_TLB_MISS : 0);
    if (code.cache > LEVEL_L1)
        bits |= FETCH_IC_MISS | FETCH_OC_MISS;
    if (code.cache > LEVEL_L2 && !(config.profile->traits & NO_ZEN_FIELDS))
        bits |= FETCH_L2_MISS;
    if (code.cache > LEVEL_L3)
        bits |= FETCH_L3_MISS;
    return cpuid_ibs_caps(cpu) & CAP_ZEN4 ? bits : bits & ~(FETCH_OC_MISS | FETCH_L3_MISS);
}

static uint64_t describe_translated(const struct cpu *cpu, struct sample *sample, uint64_t address)
{
    struct mapping mapping = memory_translate(cpu, address);
    struct service code = sample->op->code;
    uint64_t refill = invent_refill_cycles(code.tlb);
    sample->l3_miss = code.cache == LEVEL_MEMORY;
    sample->latency = code.cache == LEVEL_L1 ? between(LEAST_HIT_CYCLES, MOST_HIT_CYCLES) + refill
                                             : invent_miss_cycles(cpu, code.cache, LOCAL);
    sample->regs[FETCH_PHYSICAL] = physical_as_reported(cpu, mapping.physical);
    sample->regs[FETCH_EXTENDED] = refill;
    return FETCH_PHYSICAL_VALID | field_make(mapping.page_size, FETCH_PAGE_SIZE) | describe_misses(cpu, code) |
           latency_field(cpu, sample->latency, FETCH_LATENCY) | (one_in(ABORTED_ODDS) ? 0 : FETCH_COMPLETE);
}

static uint64_t describe_killed(struct sample *sample)
{
    sample->address_known = false;
    if (!(config.profile->traits & JUNK_IN_KILLED_FETCH))
        return field_make(LEAST_HIT_CYCLES, FETCH_LATENCY);
    sample->regs[FETCH_EXTENDED] = (uint16_t)random_bits();
    return random_bits() & (FETCH_LATENCY | FETCH_PAGE_SIZE | MISS_BITS);
}

void fetch_describe(const struct cpu *cpu, struct sample *sample)
{
    uint64_t address = sample->op->rip & ~(has_fault(cpu, fetch_address_is_block) ? FETCH_BLOCK_BYTES - 1 : 0);
    uint64_t status = one_in(KILLED_ODDS) ? describe_killed(sample) : describe_translated(cpu, sample, address);
    sample->regs[FETCH_CTL] = (sample->regs[FETCH_CTL] & ~FETCH_STATUS) | status;
    sample->regs[FETCH_LINEAR] = has_fault(cpu, fetch_address_zero) && one_in(ZERO_ADDRESS_ODDS) ? 0 : address;
}
