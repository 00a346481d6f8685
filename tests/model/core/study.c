/*
 * A study is a short run of stepped instructions. It gives the pace of the running code: how many ops, cycles and
 * fetches an instruction comes to. A loop's first lap only teaches the caches and the predictor, and the later ones
 * count.
 */
#include "tests/model/config/config.h"
#include "tests/model/core/history.h"
#include "tests/model/ibs/latency.h"

#define LEAST_STEPS 24 /* in later laps */
#define USUAL_STEPS 96

#define INSTRUCTIONS_PER_FETCH  4
#define INSTRUCTIONS_PER_BRANCH 8
#define UNKNOWN_MISPREDICT_GAP  400 /* instructions, in code that is no loop */

static uint32_t mean(uint64_t scaled_sum, unsigned steps)
{
    return (uint32_t)min_u64((scaled_sum + steps / 2) / max_u64(steps, 1), UINT32_MAX);
}

/* Even a loop with nothing to mispredict is now and then restarted, for reasons that no study sees. */
static uint32_t wrong_path_ops(const struct tally *tally)
{
    uint64_t ops = config.design.wrong_path_ops * COUNT_SCALE;
    uint64_t gap = tally->laps ? config.design.stray_gap_instructions : UNKNOWN_MISPREDICT_GAP;
    return mean(ops * tally->mispredicts, tally->steps) + (uint32_t)(gap ? ops / gap : 0);
}

static struct pace pace_of(const struct tally *tally)
{
    /* A REP fetches nothing. At that rate no tag would come, and only a tag shows that other code is running. */
    bool counts_blocks = config.design.block_bytes && tally->fetches;
    return (struct pace){
        .first_rip = tally->low_rip,
        .loop_bytes = (uint32_t)min_u64(tally->high_rip - tally->low_rip, UINT32_MAX),
        .ops = mean(max_u64(tally->ops, 1) * COUNT_SCALE, tally->steps),
        .wrong_path_ops = wrong_path_ops(tally),
        .cycles = config.op_cycles ? mean(config.op_cycles * COUNT_SCALE, 1) : mean(tally->cycles, tally->steps),
        .fetches = counts_blocks ? mean(tally->fetches * COUNT_SCALE, tally->steps)
                                 : mean(COUNT_SCALE, INSTRUCTIONS_PER_FETCH),
        .branches = mean(tally->branches * COUNT_SCALE, tally->steps),
        .lap = (uint16_t)(tally->laps ? tally->steps / tally->laps : 0),
        .most_ops = (uint8_t)tally->most_ops,
        .is_loop = tally->laps,
        .is_settled = tally->laps && !tally->mispredicts && !tally->moves,
    };
}

struct pace study_plain_pace(void)
{
    struct pace pace = pace_of(&(struct tally){.steps = INSTRUCTIONS_PER_BRANCH,
                                               .ops = INSTRUCTIONS_PER_BRANCH,
                                               .cycles = INSTRUCTIONS_PER_BRANCH * COUNT_SCALE / config.design.ipc,
                                               .branches = 1,
                                               .most_ops = 1});
    pace.wrong_path_ops = 0;
    return pace;
}

static struct fetch_list *next_fetch_list(struct history *history)
{
    return &history->fetch_lists[(history->fetch_lists_made + 1) % FETCH_LISTS];
}

static void end_fetch(struct history *history, uint64_t address, uint64_t branch_rip)
{
    unsigned index = history->study.running.fetches++;
    if (index < MOST_LAP_FETCHES)
        next_fetch_list(history)->fetches[index] = (struct lap_fetch){address, branch_rip};
}

/* Returns whether the instruction ends a fetch. */
static bool add_fetches(struct history *history, const struct retired *op)
{
    uint64_t block = max_u64(config.design.block_bytes, 1), end = op->rip + op->instruction->length - op->taken;
    bool crosses = (end ^ op->rip) >= block;
    if (crosses)
        end_fetch(history, op->fetch_address, 0);
    if (op->taken)
        end_fetch(history, crosses ? end - end % block : op->fetch_address, op->rip);
    return crosses || op->taken;
}

static void add(struct cpu *cpu, const struct retired *op)
{
    struct study *study = &cpu->thread.history.study;
    struct tally *tally = &study->running;
    unsigned traits = op->instruction->traits;
    unsigned ops = fuses_with_next(cpu, op) ? 0 : crack(cpu, op->instruction).count;
    bool calls_or_returns = (traits & RETURNS) || ((traits & JUMPS) && (traits & STORES));
    bool ends_fetch = add_fetches(&cpu->thread.history, op);
    tally->has_fence |= (traits & FENCES) != 0;
    study->is_fenced |= tally->has_fence;
    tally->low_rip = tally->steps++ ? min_u64(tally->low_rip, op->rip) : op->rip;
    tally->high_rip = max_u64(tally->high_rip, op->rip);
    tally->ops += ops;
    tally->most_ops = ops > tally->most_ops ? ops : tally->most_ops;
    tally->cycles += latency_cost(cpu, op, study->is_fenced, ends_fetch && (op->taken || config.design.block_bytes));
    tally->branches += (traits & JUMPS) != 0;
    tally->mispredicts += op->mispredicted;
    tally->leaves_buffer |= calls_or_returns || op->mispredicted || (traits & (MICROCODED | SLOW));
    tally->moves |= op->data.moves;
}

static struct pace conclude(struct history *history)
{
    const struct study *study = &history->study;
    const struct tally *laps = study->later_laps.laps ? &study->later_laps : &study->first_lap;
    struct pace pace = pace_of(laps->laps ? laps : &study->running);
    /* A fence that is not in every lap lay on the way out of the loop and back, so those were no true laps. */
    pace.is_loop &= laps->has_fence == study->first_lap.has_fence;
    pace.is_fenced = laps->laps ? laps->has_fence : study->is_fenced;
    pace.is_buffered = pace.is_loop && !laps->leaves_buffer && study->first_lap.ops <= config.design.loop_buffer_ops;
    if (pace.is_loop && config.design.block_bytes && laps->fetches && laps->fetches <= MOST_LAP_FETCHES) {
        next_fetch_list(history)->count = laps->fetches;
        pace.fetch_list = ++history->fetch_lists_made;
    }
    return pace;
}

static void finish(struct cpu *cpu)
{
    struct history *history = &cpu->thread.history;
    struct study *study = &history->study;
    struct pace pace = conclude(history);
    for (unsigned i = 0; i < (pace.is_loop ? study->first_lap.steps + study->later_laps.steps : study->steps); i++) {
        struct site *site = &history->sites[study->sites[i]];
        /* A first lap may have strayed through other code. A study of other code may run on into a known loop. */
        if (pace.is_loop ? site->rip - pace.first_rip <= pace.loop_bytes : !site->pace.is_loop)
            site->pace = pace;
    }
    /* The code changed somewhere between the last study and this one. */
    work_change_pace(cpu, &pace, study->steps + (study->starts_at - study->last_ended_at) / 2);
    study_plan_next(cpu, pace.is_loop);
}

static void end_lap(struct study *study)
{
    study->running.laps++;
    if (study->first_lap.laps) {
        study->later_laps = study->running;
    } else {
        study->first_lap = study->running;
        study->running = (struct tally){0};
    }
}

static uint64_t most_steps(const struct study *study)
{
    uint64_t to_fill_buffer = study->running.leaves_buffer ? 0 : config.design.loop_buffer_ops + 1;
    uint64_t steps = max_u64(USUAL_STEPS, study->first_lap.laps ? 2 * study->first_lap.steps : to_fill_buffer);
    return study->is_long ? MOST_STUDY_STEPS : min_u64(steps, MOST_STUDY_STEPS);
}

void study_step(struct cpu *cpu, const struct retired *op)
{
    struct history *history = &cpu->thread.history;
    struct study *study = &history->study;
    if (!study->steps)
        study->first_rip = op->rip;
    study->sites[study->steps++] = (uint16_t)(op->site - history->sites);
    add(cpu, op);
    if (op->next_rip == study->first_rip)
        end_lap(study);
    if (study->later_laps.steps >= LEAST_STEPS || study->steps >= most_steps(study))
        finish(cpu);
}

void study_choose_fetch(struct cpu *cpu, struct retired *op)
{
    const struct history *history = &cpu->thread.history;
    uint32_t number = op->site->pace.fetch_list;
    if (!number || history->fetch_lists_made - number >= FETCH_LISTS - 1) /* the next study writes over the oldest */
        return;
    const struct fetch_list *list = &history->fetch_lists[number % FETCH_LISTS];
    const struct lap_fetch *fetch = &list->fetches[between(0, list->count - 1)];
    op->fetch_address = fetch->address;
    op->taken = fetch->branch_rip;
    op->rip = op->taken ? fetch->branch_rip : fetch->address;
    op->code = locality_of_code(cpu, fetch->address);
}
