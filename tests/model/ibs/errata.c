/* The errata that spoil a sample. The rest act where they belong: in control.c, unit.c and filter.c. */
#include "tests/model/config/config.h"
#include "tests/model/ibs/ibs.h"

#define OFTEN  4
#define SELDOM 64

#define DATA2_BEFORE_ZEN4 (DATA2_SOURCE | DATA2_REMOTE_NODE | DATA2_OWNED)
#define NEVER_CLEARED     (DATA3_L2_TLB_MISS | DATA3_L2_TLB_HIT_2M | DATA3_L2_TLB_HIT_1G)

static void scramble(uint64_t *reg, uint64_t bits)
{
    *reg ^= random_bits() & bits;
}

static void apply_to_op(const struct cpu *cpu, uint64_t *regs)
{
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
    if (has_erratum(cpu, ERRATUM_1347) && (regs[FETCH_CTL] & FETCH_PAGE_SIZE)) /* 16K takes the code 1 */
        regs[FETCH_CTL] += field_make(1, FETCH_PAGE_SIZE);
}

void errata_apply(const struct cpu *cpu, struct sample *sample)
{
    (sample->unit == UNIT_OP ? apply_to_op : apply_to_fetch)(cpu, sample->regs);
}
