/* The errata that spoil a sample. The rest act where they belong: in control.c, tag.c, filter.c and pmc.c. */
#include "tests/model/config/config.h"
#include "tests/model/ibs/ibs.h"

#define OFTEN  4
#define SELDOM 64

#define DATA2_BEFORE_ZEN4 (DATA2_SOURCE | DATA2_REMOTE_NODE | DATA2_OWNED)
#define NEVER_CLEARED     (DATA3_L2_TLB_MISS | DATA3_L2_TLB_HIT_2M | DATA3_L2_TLB_HIT_1G)

bool erratum_strikes(const struct cpu *cpu, enum profile_trait erratum)
{
    return has_erratum(cpu, erratum) && one_in(config.design.errata_odds);
}

static void scramble(uint64_t *reg, uint64_t bits)
{
    *reg ^= random_bits() & bits;
}

static void apply_to_op(const struct cpu *cpu, uint64_t *regs)
{
    if (has_erratum(cpu, ERRATUM_443) && (regs[OP_DATA3] & DATA3_LOAD) && one_in(2))
        regs[OP_DATA3] &= ~DATA3_STORE;
    if (erratum_strikes(cpu, ERRATUM_1212))
        scramble(&regs[OP_DATA], DATA_COMPLETE_TO_RETIRE | DATA_TAG_TO_RETIRE);
    if (has_erratum(cpu, ERRATUM_484) && (regs[OP_DATA3] & DATA3_WC))
        scramble(&regs[OP_DATA2], DATA2_SOURCE);
    if (has_erratum(cpu, ERRATUM_717)) {
        if (!(regs[OP_DATA3] & DATA3_MISS) && one_in(OFTEN))
            regs[OP_DATA3] |= DATA3_NO_MISS_BUFFER;
        if (one_in(SELDOM))
            scramble(&regs[BRANCH_TARGET], UINT16_MAX);
    }
    if (has_erratum(cpu, ERRATUM_718))
        regs[OP_DATA3] |= cpu->ibs->regs[OP_DATA3] & NEVER_CLEARED;
    if (has_erratum(cpu, ERRATUM_1293) && (regs[OP_DATA3] & (DATA3_PREFETCH | DATA3_NO_MISS_BUFFER))) {
        scramble(&regs[OP_DATA3], DATA3_L2_MISS | DATA3_OPEN_REQUESTS);
        scramble(&regs[OP_DATA2], DATA2_BEFORE_ZEN4);
    }
}

static void apply_to_fetch(const struct cpu *cpu, uint64_t *regs)
{
    if (has_erratum(cpu, ERRATUM_1197) && one_in(SELDOM))
        regs[FETCH_LINEAR] = 0;
    if (has_erratum(cpu, ERRATUM_1238))
        scramble(&regs[FETCH_CTL], FETCH_IC_MISS);
    if (has_erratum(cpu, ERRATUM_1347) && (regs[FETCH_CTL] & FETCH_PAGE_SIZE)) { /* coalesced pages take the code 1 */
        uint64_t size = field_get(regs[FETCH_CTL], FETCH_PAGE_SIZE) % FETCH_PAGE_COALESCED + 1;
        regs[FETCH_CTL] = (regs[FETCH_CTL] & ~FETCH_PAGE_SIZE) | field_make(size, FETCH_PAGE_SIZE);
    }
}

void errata_apply(const struct cpu *cpu, struct sample *sample)
{
    (sample->unit == UNIT_OP ? apply_to_op : apply_to_fetch)(cpu, sample->regs);
}
