#include "lib/run/capture.h"

#include "lib/ibs/filter.h"

/* Long enough that the code between steps draws few samples; short enough that slow memory still ends a step soon. */
#define STEP_OPS 16384U

/* A polled unit idles from its sample until the step ends. */
#define POLLED_STEP_OPS 2048U

/* The most instructions that one fetch can bring. */
#define OPS_PER_FETCH_MAX 32U

/* A loop buffer runs a short loop with few fetches. That must not look like a dead unit. */
#define OPS_PER_FETCH_LOOPING 256U

/* Periods of work allowed for each record wanted, for the first one, and between any two. */
#define RECORD_PERIODS          4U
#define RECORD_PERIODS_FILTERED 64U
#define FIRST_PERIODS           64U
#define FIRST_PERIODS_FILTERED  256U
#define GAP_PERIODS             2048U

/* After this many periods without a record, see whether one is waiting for an NMI that was lost. */
#define RESCUE_PERIODS 2U

static bool wants_records(const struct capture *capture, enum ibs_unit unit)
{
    return capture->units[unit].count < capture->units[unit].capacity;
}

static bool is_full_but_for(const struct capture *capture, unsigned bystanders)
{
    bool full = true;
    FOR_EACH_UNIT (unit) {
        full &= !wants_records(capture, unit) || (bystanders & BIT(unit));
    }
    return full;
}

bool capture_full(const struct capture *capture)
{
    return is_full_but_for(capture, 0);
}

uint64_t capture_period_ops(const struct plan *plan, enum ibs_unit unit)
{
    const struct ibs_event *event = &plan->events[unit];
    uint64_t ops_per_count = event->cnt_ctl ? 1 : OPS_PER_CYCLE_MAX;
    if (!units[unit].samples_ops) {
        ops_per_count = event_filters(event) ? OPS_PER_FETCH_MAX : OPS_PER_FETCH_LOOPING;
    }
    return max_u64(event->period * ops_per_count, plan->delivery == DELIVERY_POLLED ? 2 * POLLED_STEP_OPS : 0);
}

/* How far the work may go for this unit's sake. */
static uint64_t unit_budget(const struct plan *plan, const struct capture *capture, const struct progress *progress,
                            enum ibs_unit unit)
{
    if (!wants_records(capture, unit) || (progress->bystanders & BIT(unit))) {
        return 0;
    }
    const struct sample_buffer *buffer = &capture->units[unit];
    bool filtered = event_filters(&plan->events[unit]);
    uint64_t period = capture_period_ops(plan, unit);
    uint64_t first = period * (filtered ? FIRST_PERIODS_FILTERED : FIRST_PERIODS);
    uint64_t whole = period * buffer->capacity * (filtered ? RECORD_PERIODS_FILTERED : RECORD_PERIODS);
    /* A unit that has lost an NMI stands still until the step ends. */
    return capture->lost * 2 * STEP_OPS +
           (buffer->count ? min_u64(first + whole, progress->last_record_ops[unit] + period * GAP_PERIODS) : first);
}

static uint64_t budget(const struct plan *plan, const struct capture *capture, const struct progress *progress)
{
    uint64_t ops = progress->ops_max;
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT && !progress->ops_max; unit++) {
        ops = max_u64(ops, unit_budget(plan, capture, progress, unit));
    }
    return ops;
}

/* Returns whether a unit that wants more records has long had none. */
static bool note_records(const struct plan *plan, const struct capture *capture, size_t counts[UNIT_COUNT],
                         struct progress *progress)
{
    bool stalled = false;
    FOR_EACH_UNIT (unit) {
        if (capture->units[unit].count > counts[unit]) {
            counts[unit] = capture->units[unit].count;
            progress->last_record_ops[unit] = progress->ops;
        }
        stalled |= wants_records(capture, unit) && progress->ops - progress->last_record_ops[unit] >
                                                       RESCUE_PERIODS * (uint64_t)plan->events[unit].period;
    }
    return stalled;
}

bool capture_fill(const struct cpu_ops *cpu, const struct plan *plan, struct capture *capture, struct work work,
                  struct progress *progress, struct outcome *outcome)
{
    bool polled = plan->delivery == DELIVERY_POLLED;
    size_t counts[UNIT_COUNT];
    FOR_EACH_UNIT (unit) {
        counts[unit] = capture->units[unit].count;
    }
    uint64_t allowed = budget(plan, capture, progress);
    if (!cpu->start(plan, capture, outcome)) {
        return false;
    }
    while (!is_full_but_for(capture, progress->bystanders) && !progress->spent &&
           (!progress->deadline_ticks || cpu->ticks() < progress->deadline_ticks)) {
        uint64_t ops = work.step(cpu, work.context, polled ? POLLED_STEP_OPS : STEP_OPS);
        progress->ops += ops;
        if (polled) {
            cpu->poll();
        }
        cpu->count();
        if (note_records(plan, capture, counts, progress) && !polled) {
            cpu->rescue();
        }
        /* The budget is worked out seldom, since this code is sampled too. */
        if (progress->ops >= allowed && !capture_full(capture)) {
            cpu->count();
            allowed = budget(plan, capture, progress);
            progress->spent = progress->ops >= allowed && !capture_full(capture);
        }
        progress->work_ended = !ops;
        progress->spent |= !ops;
    }
    return cpu->stop(outcome);
}
