#include "lib/commands/record/take.h"

#include "lib/ibs/filter.h"
#include "lib/report/survey.h"

/* The most instructions that can pass while a counter advances by one. */
#define OPS_PER_CYCLE_MAX 10U
#define OPS_PER_FETCH_MAX 32U

/* A loop buffer runs a short loop with few fetches. That must not look like a dead unit. */
#define OPS_PER_FETCH_LOOPING 256U

/* Periods of work allowed for each record wanted, for the first one, and between any two. */
#define BUDGET_PERIODS          4U
#define BUDGET_PERIODS_FILTERED 64U
#define FIRST_PERIODS           64U
#define FIRST_PERIODS_FILTERED  256U
#define GAP_PERIODS             2048U

/* A polled unit gives at most one record for each step of the workload. */
#define POLLED_PERIOD_OPS_MIN 4096U

/* A visit ends after this much work or time, so that the boot CPU can show progress and see Esc. */
#define VISIT_PERIODS     2048U
#define VISITS_PER_SECOND 2U
#define PROGRESS_SECONDS  2U

/* One visit's worth of a longer job. */
struct slice {
    struct take *take;
    void (*work)(const struct cpu_ops *cpu, struct slice *slice);
    uint64_t deadline_ticks;
    uint64_t budget_ops;
    bool finished;
    struct outcome outcome;
    uint64_t progress_ticks; /* when progress was last shown */
};

static void slice_body(const struct cpu_ops *cpu, void *context)
{
    struct slice *slice = context;
    slice->take->ibs = cpu->ibs;
    if (workload_map(slice->take->run, cpu, &slice->outcome)) {
        slice->deadline_ticks = cpu->ticks() + slice->take->machine->ticks_per_second / VISITS_PER_SECOND;
        slice->work(cpu, slice);
    }
}

static bool slice_run(struct slice *slice, struct outcome *outcome)
{
    const struct take *take = slice->take;
    struct visit visit = {.cpu = take->cpu, .body = slice_body, .context = slice};
    bool visited = still_wanted(take->machine, outcome) && take->machine->visit(&visit, &slice->outcome);
    outcome_merge(outcome, &slice->outcome);
    return visited && slice->outcome.verdict == VERDICT_PASS;
}

static bool progress_is_due(struct slice *slice)
{
    const struct machine *machine = slice->take->machine;
    if (machine->ticks() - slice->progress_ticks < PROGRESS_SECONDS * machine->ticks_per_second) {
        return false;
    }
    slice->progress_ticks = machine->ticks();
    return true;
}

static bool run_to_end(struct slice *slice, const char *doing, struct outcome *outcome)
{
    slice->progress_ticks = slice->take->machine->ticks();
    while (slice_run(slice, outcome)) {
        if (slice->finished) {
            return true;
        }
        if (progress_is_due(slice)) {
            out_printf(slice->take->out, "progress: cpu %u, %s the buffer\n", slice->take->cpu, doing);
        }
    }
    return false;
}

static void prepare_some(const struct cpu_ops *cpu, struct slice *slice)
{
    do {
        slice->finished = workload_prepare(slice->take->run, cpu);
    } while (!slice->finished && cpu->ticks() < slice->deadline_ticks);
}

bool take_prepare(struct take *take, struct outcome *outcome)
{
    return run_to_end(&(struct slice){.take = take, .work = prepare_some}, "preparing", outcome);
}

static void verify_some(const struct cpu_ops *cpu, struct slice *slice)
{
    do {
        slice->finished = workload_verify(slice->take->run, cpu, &slice->outcome);
    } while (!slice->finished && cpu->ticks() < slice->deadline_ticks);
}

bool take_verify(struct take *take, struct outcome *outcome)
{
    return run_to_end(&(struct slice){.take = take, .work = verify_some}, "verifying", outcome);
}

static uint64_t timed_step(const struct cpu_ops *cpu, void *context, uint64_t ops)
{
    struct take *take = context;
    uint64_t start = cpu->ticks();
    uint64_t done = workload_step(cpu, take->run, ops);
    take->work_ticks += cpu->ticks() - start;
    return done;
}

static void sample_some(const struct cpu_ops *cpu, struct slice *slice)
{
    struct take *take = slice->take;
    struct sampler_window window = {timed_step, take, slice->budget_ops, slice->deadline_ticks, take->done_ops};
    old_sampler_run(cpu, &take->plan, &take->capture, &window, &slice->outcome);
    take->done_ops = window.done_ops;
}

/* The most work that one period can take. */
static uint64_t period_ops(const struct plan *plan, enum ibs_unit unit)
{
    const struct ibs_event *event = &plan->events[unit];
    uint64_t ops_per_count = event->cnt_ctl ? 1 : OPS_PER_CYCLE_MAX;
    if (unit == UNIT_FETCH) {
        ops_per_count = event_is_filtered(event) ? OPS_PER_FETCH_MAX : OPS_PER_FETCH_LOOPING;
    }
    return max_u64(event->period * ops_per_count, plan->delivery == DELIVERY_POLLED ? POLLED_PERIOD_OPS_MIN : 0);
}

/* How far the work may go for this unit's sake, given when it last had a record. 0 once it wants no more. */
static uint64_t unit_budget(const struct take *take, enum ibs_unit unit, uint64_t last_record_ops)
{
    const struct sample_buffer *buffer = &take->capture.units[unit];
    if (buffer->count == buffer->capacity) {
        return 0;
    }
    bool filtered = event_is_filtered(&take->plan.events[unit]);
    uint64_t period = period_ops(&take->plan, unit);
    uint64_t first = period * (filtered ? FIRST_PERIODS_FILTERED : FIRST_PERIODS);
    uint64_t whole = period * buffer->capacity * (filtered ? BUDGET_PERIODS_FILTERED : BUDGET_PERIODS);
    return buffer->count ? min_u64(first + whole, last_record_ops + period * GAP_PERIODS) : first;
}

bool take_sample(struct take *take, struct outcome *outcome)
{
    const struct sample_buffer *units = take->capture.units;
    uint64_t visit_ops =
        VISIT_PERIODS * max_u64(take->plan.events[UNIT_OP].period, take->plan.events[UNIT_FETCH].period);
    uint64_t last_record_ops[UNIT_COUNT] = {0};
    struct slice slice = {.take = take, .work = sample_some, .progress_ticks = take->machine->ticks()};

    while (!take->capture.lost) {
        uint64_t budget = max_u64(unit_budget(take, UNIT_OP, last_record_ops[UNIT_OP]),
                                  unit_budget(take, UNIT_FETCH, last_record_ops[UNIT_FETCH]));
        if (take->done_ops >= budget) {
            break;
        }
        const size_t counts_before[UNIT_COUNT] = {units[UNIT_OP].count, units[UNIT_FETCH].count};
        slice.budget_ops = min_u64(budget, take->done_ops + visit_ops);
        if (!slice_run(&slice, outcome)) {
            return false;
        }
        for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
            last_record_ops[unit] = units[unit].count > counts_before[unit] ? take->done_ops : last_record_ops[unit];
        }
        if (progress_is_due(&slice)) {
            out_printf(take->out, "progress: cpu %u, %zu of %zu samples\n", take->cpu,
                       units[UNIT_OP].count + units[UNIT_FETCH].count,
                       units[UNIT_OP].capacity + units[UNIT_FETCH].capacity);
        }
    }
    return true;
}
