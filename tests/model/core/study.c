/*
 * A study is a short run of stepped instructions. It gives the pace of the running code: how many ops, cycles and
 * fetches an instruction comes to. Stepping is slow, so a study ends with a loop's lap, and studies are rationed.
 */
#include "tests/model/config/config.h"
#include "tests/model/core/history.h"

#define LEAST_STEPS       32
#define USUAL_STEPS       96
#define FIRST_LEAD        300 /* instructions, for the program to reach its loop */
#define LEAD_GROWTH       32  /* during a long period, the code is looked at ever more seldom */
#define LEADS_IN_A_PERIOD 3
#define FREE_STUDIES      3
#define TAGS_TO_EARN_MORE 64

#define INSTRUCTIONS_PER_FETCH 4
#define STRAY_MISPREDICT_GAP   400 /* instructions between the mispredicts and restarts that no study sees */

/* Invented costs, in cycles. */
#define COST_MULTIPLY   3
#define COST_SLOW       30
#define COST_LOCKED     20
#define COST_MISPREDICT 15
#define COST_STORE_MISS 4
static const unsigned load_cost[] = {[LEVEL_L1] = 0, [LEVEL_L2] = 4, [LEVEL_L3] = 12, [LEVEL_MEMORY] = 30};

static uint16_t scaled_mean(uint64_t scaled_sum, unsigned steps)
{
    return (uint16_t)min_u64(max_u64((scaled_sum + steps / 2) / steps, 1), UINT16_MAX);
}

static struct pace pace_of(const struct tally *tally)
{
    uint64_t scaled_mispredicts = tally->mispredicts * COUNT_SCALE, wrong_ops = config.design.wrong_path_ops;
    uint64_t wrong = wrong_ops * scaled_mispredicts / tally->steps + wrong_ops * COUNT_SCALE / STRAY_MISPREDICT_GAP;
    /* A REP fetches nothing. At that rate no tag would come, and only a tag shows that other code is running. */
    bool counts_blocks = config.design.block_bytes && tally->fetches;
    return (struct pace){
        .ops = scaled_mean(tally->ops * COUNT_SCALE, tally->steps),
        .wrong_path_ops = (uint16_t)wrong,
        .cycles = scaled_mean(tally->cycles, tally->steps),
        .fetches = counts_blocks ? scaled_mean(tally->fetches * COUNT_SCALE, tally->steps)
                                 : COUNT_SCALE / INSTRUCTIONS_PER_FETCH,
        .most_ops = (uint8_t)tally->most_ops,
    };
}

static void plan(struct cpu *cpu, uint64_t lead)
{
    struct study *study = &cpu->thread.history.study;
    study->wanted = true;
    study->lead = lead;
    study->starts_at = cpu->now + lead;
    study->all = study->laps = (struct tally){0};
}

void study_restart(struct cpu *cpu, uint64_t period)
{
    struct history *history = &cpu->thread.history;
    unsigned cycles = INSTRUCTIONS_PER_FETCH * COUNT_SCALE / (unsigned)config.design.ipc;
    history->pace = pace_of(&(struct tally){
        .steps = INSTRUCTIONS_PER_FETCH, .ops = INSTRUCTIONS_PER_FETCH, .cycles = cycles, .fetches = 1, .most_ops = 1});
    history->study.wanted = false;
    history->study.done = history->study.tags = 0;
    history->study.period = period;
    if (period > FIRST_LEAD * LEADS_IN_A_PERIOD)
        plan(cpu, FIRST_LEAD);
}

uint64_t history_distance(const struct cpu *cpu)
{
    const struct study *study = &cpu->thread.history.study;
    if (!study->wanted || cpu->nmi.blocked)
        return NEVER;
    return study->starts_at > cpu->now ? study->starts_at - cpu->now : 0;
}

/* In 1/COUNT_SCALE cycles. */
static unsigned cost(const struct retired *op)
{
    unsigned traits = op->instruction->traits;
    unsigned cycles = traits & MULTIPLIES ? COST_MULTIPLY : 0;
    cycles += traits & SLOW ? COST_SLOW : 0;
    cycles += traits & LOCKED ? COST_LOCKED : 0;
    cycles += op->mispredicted ? COST_MISPREDICT : 0;
    if (traits & LOADS)
        cycles += load_cost[op->data.cache];
    else if (op->data.cache != LEVEL_L1)
        cycles += COST_STORE_MISS;
    return cycles * COUNT_SCALE + (traits & MULTIPLIES ? 0 : COUNT_SCALE / (unsigned)config.design.ipc);
}

static void add(const struct cpu *cpu, struct tally *tally, const struct retired *op)
{
    unsigned traits = op->instruction->traits;
    unsigned ops = fuses_with_next(cpu, op) ? 0 : crack(cpu, op->instruction).count;
    bool calls_or_returns = (traits & RETURNS) || ((traits & JUMPS) && (traits & STORES));
    uint64_t block = max_u64(config.design.block_bytes, 1);
    tally->steps++;
    tally->ops += ops;
    tally->most_ops = ops > tally->most_ops ? ops : tally->most_ops;
    tally->cycles += cost(op);
    tally->fetches += op->taken;
    tally->fetches += (op->rip + op->instruction->length - op->taken) / block != op->rip / block;
    tally->mispredicts += op->mispredicted;
    tally->leaves_buffer |= calls_or_returns || op->mispredicted || (traits & (MICROCODED | SLOW));
}

static void finish(struct cpu *cpu)
{
    struct history *history = &cpu->thread.history;
    struct study *study = &history->study;
    bool is_loop = study->laps.steps;
    history->pace = pace_of(is_loop ? &study->laps : &study->all);
    history->pace.is_loop = is_loop;
    history->pace.is_buffered =
        is_loop && !study->laps.leaves_buffer && study->first_lap.ops <= config.design.loop_buffer_ops;
    for (unsigned i = 0; i < (is_loop ? study->laps.steps : study->all.steps); i++) {
        struct site *site = &history->sites[study->sites[i]];
        if (is_loop || !site->pace.is_loop) /* a study of other code may run on into a loop that is known */
            site->pace = history->pace;
    }
    study->wanted = false;
    if (!study->tags && study->lead * LEAD_GROWTH * LEADS_IN_A_PERIOD < study->period)
        plan(cpu, study->lead * LEAD_GROWTH);
    else
        study->done++;
}

static void step(struct cpu *cpu, const struct site *site, const struct retired *op)
{
    struct history *history = &cpu->thread.history;
    struct study *study = &history->study;
    if (!study->all.steps)
        study->first_rip = op->rip;
    study->sites[study->all.steps] = (uint16_t)(site - history->sites);
    add(cpu, &study->all, op);
    if (op->next_rip == study->first_rip) {
        if (!study->laps.steps)
            study->first_lap = study->all;
        study->laps = study->all;
    }
    uint64_t most_steps = max_u64(USUAL_STEPS, study->all.leaves_buffer ? 0 : config.design.loop_buffer_ops + 1);
    if (study->laps.steps >= LEAST_STEPS || study->all.steps >= most_steps)
        finish(cpu);
}

/* A tag outside the loops that are known calls for another study. */
static void note_tag(struct cpu *cpu, const struct site *site)
{
    struct history *history = &cpu->thread.history;
    struct study *study = &history->study;
    study->tags++;
    if (site->pace.ops)
        history->pace = site->pace;
    bool is_near = study->wanted && study->lead == FIRST_LEAD;
    if (!site->pace.is_loop && !cpu->nmi.blocked && !is_near &&
        study->done < FREE_STUDIES + study->tags / TAGS_TO_EARN_MORE)
        plan(cpu, FIRST_LEAD);
}

void study_observe(struct cpu *cpu, const struct site *site, const struct retired *op)
{
    const struct study *study = &cpu->thread.history.study;
    if (history_distance(cpu) == 0 && cpu->now > study->starts_at)
        step(cpu, site, op);
    else if (!op->before && (cpu->step.tags[UNIT_OP] || cpu->step.tags[UNIT_FETCH]))
        note_tag(cpu, site);
}
