/*
 * What the model has learnt about the running code. It sees only tagged instructions and, now and then, a short run
 * of stepped ones (a study). One CPU samples at a time, so all share one history.
 */
#include "tests/model/config/config.h"
#include "tests/model/core/history.h"

#define SITES 1024

#define STUDY_STEPS       96
#define STUDY_LEAD        300 /* instructions, for the program to reach its loop */
#define LONG_PERIOD       1024
#define FREE_STUDIES      3
#define TAGS_TO_EARN_MORE 32

/* Invented costs, in cycles. */
#define COST_MULTIPLY   3
#define COST_SLOW       30
#define COST_LOCKED     20
#define COST_MISPREDICT 15
#define COST_STORE_MISS 4
static const unsigned load_cost[] = {[LEVEL_L1] = 0, [LEVEL_L2] = 4, [LEVEL_L3] = 12, [LEVEL_MEMORY] = 30};

/* A two-bit counter predicts a conditional branch. */
enum {
    STRONGLY_NOT_TAKEN,
    WEAKLY_NOT_TAKEN,
    WEAKLY_TAKEN,
    STRONGLY_TAKEN
};

struct site {
    uint64_t rip, epoch;
    struct footprint footprint;
    uint64_t target;
    unsigned bias;
    uint64_t cycle_rate; /* of the study that saw it last; 0 if none did */
};

static struct site sites[SITES];
static uint64_t epoch, cycle_rate = COUNT_SCALE;

static struct {
    bool wanted;
    uint64_t starts_at;
    unsigned steps, cycles;
    struct site *seen[STUDY_STEPS];
    unsigned done, tags; /* since the restart */
} study;

static void plan_study(const struct cpu *cpu)
{
    if (study.wanted || study.done >= FREE_STUDIES + study.tags / TAGS_TO_EARN_MORE)
        return;
    study.wanted = true;
    study.starts_at = cpu->now + STUDY_LEAD;
    study.steps = study.cycles = 0;
}

void history_restart(struct cpu *cpu, uint64_t period)
{
    epoch++;
    cycle_rate = COUNT_SCALE;
    study.wanted = false;
    study.done = study.tags = 0;
    locality_restart();
    if (period >= LONG_PERIOD)
        plan_study(cpu);
}

uint64_t history_distance(const struct cpu *cpu)
{
    if (!study.wanted || cpu->nmi.blocked)
        return NEVER;
    return study.starts_at > cpu->now ? study.starts_at - cpu->now : 0;
}

uint64_t history_cycle_rate(void)
{
    return config.op_cycles ? config.op_cycles * COUNT_SCALE : cycle_rate;
}

static bool mispredicts(struct site *site, const struct retired *op)
{
    unsigned traits = op->instruction->traits;
    bool wrong = (traits & INDIRECT) && site->target != op->next_rip;
    if (traits & CONDITIONAL) {
        wrong = op->taken != (site->bias >= WEAKLY_TAKEN);
        if (op->taken && site->bias < STRONGLY_TAKEN)
            site->bias++;
        if (!op->taken && site->bias > STRONGLY_NOT_TAKEN)
            site->bias--;
    }
    site->target = op->next_rip;
    return wrong;
}

static unsigned cost_cycles(const struct retired *op)
{
    unsigned traits = op->instruction->traits;
    unsigned cycles = traits & MULTIPLIES ? COST_MULTIPLY : 1;
    cycles += traits & SLOW ? COST_SLOW : 0;
    cycles += traits & LOCKED ? COST_LOCKED : 0;
    cycles += op->mispredicted ? COST_MISPREDICT : 0;
    if (traits & LOADS)
        return cycles + load_cost[op->data.cache];
    return cycles + (op->data.cache == LEVEL_L1 ? 0 : COST_STORE_MISS);
}

static void add_to_study(struct site *site, const struct retired *op)
{
    study.seen[study.steps++] = site;
    study.cycles += cost_cycles(op);
    if (study.steps < STUDY_STEPS)
        return;
    cycle_rate = (uint64_t)study.cycles * COUNT_SCALE / STUDY_STEPS;
    for (unsigned i = 0; i < STUDY_STEPS; i++)
        if (!study.seen[i]->cycle_rate) /* a study of other code may run on into a loop that is known */
            study.seen[i]->cycle_rate = cycle_rate;
    study.wanted = false;
    study.done++;
}

/* A tag outside the code that was studied calls for another study. */
static void note_tag(const struct cpu *cpu, const struct site *site)
{
    study.tags++;
    if (site->cycle_rate)
        cycle_rate = site->cycle_rate;
    else if (!cpu->nmi.blocked)
        plan_study(cpu);
}

static struct site *find_site(const struct retired *op)
{
    struct site *site = &sites[op->rip % SITES];
    if (site->rip != op->rip || site->epoch != epoch)
        *site = (struct site){.rip = op->rip,
                              .epoch = epoch,
                              .target = op->next_rip,
                              .bias = op->taken ? WEAKLY_TAKEN : WEAKLY_NOT_TAKEN};
    return site;
}

void history_observe(const struct cpu *cpu, struct retired *op)
{
    unsigned traits = op->instruction->traits;
    op->taken = (traits & JUMPS) && (!(traits & CONDITIONAL) || op->next_rip != op->rip + op->instruction->length);
    struct site *site = find_site(op);
    op->mispredicted = mispredicts(site, op);
    op->code = locality_of_code(op->rip);
    if (traits & (FLUSHES_LINE | FLUSHES_PAGE | FLUSHES_TLB))
        locality_note_eviction(op);
    if (traits & (LOADS | STORES | PREFETCHES)) {
        op->mapping = memory_translate(cpu, op->address);
        op->data = locality_of_data(&site->footprint, op);
    }

    if (history_distance(cpu) == 0)
        add_to_study(site, op);
    else if (cpu->step.tags[UNIT_OP] || cpu->step.tags[UNIT_FETCH])
        note_tag(cpu, site);
}
