#include "lib/sampler.h"

/* Long enough that the code between steps draws few samples; short enough that slow memory still ends a step soon. */
#define STEP_OPS 16384U

/* A polled unit idles from its sample until the step ends. */
#define POLLED_STEP_OPS 2048U

/* After this many periods without a record, see whether one is waiting for an NMI that was lost. */
#define RESCUE_PERIODS 32U

/* So many lost NMIs prove the point. */
#define LOST_MAX 16U

bool old_capture_full(const struct capture *capture)
{
    return capture->units[UNIT_OP].count == capture->units[UNIT_OP].capacity &&
           capture->units[UNIT_FETCH].count == capture->units[UNIT_FETCH].capacity;
}

/* Whether a unit that wants more records has had none since `before`. */
static bool unit_stalled(const struct capture *before, const struct capture *now)
{
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        const struct sample_buffer *buffer = &now->units[unit];
        if (buffer->count < buffer->capacity && buffer->count == before->units[unit].count) {
            return true;
        }
    }
    return false;
}

static bool window_open(const struct cpu_ops *cpu, const struct capture *capture, const struct sampler_window *window)
{
    return !old_capture_full(capture) && capture->lost < LOST_MAX && window->done_ops < window->budget_ops &&
           (!window->deadline_ticks || cpu->ticks() < window->deadline_ticks);
}

bool old_sampler_run(const struct cpu_ops *cpu, const struct plan *plan, struct capture *capture,
                     struct sampler_window *window, struct outcome *outcome)
{
    bool polled = plan->delivery == DELIVERY_POLLED;
    uint64_t rescue_ops = RESCUE_PERIODS * max_u64(plan->events[UNIT_OP].period, plan->events[UNIT_FETCH].period);
    uint64_t rescue_at = window->done_ops + rescue_ops;
    struct capture at_last_rescue = *capture;

    if (!cpu->start(plan, capture, outcome)) {
        return false;
    }
    while (window_open(cpu, capture, window)) {
        window->done_ops += window->step(cpu, window->context, polled ? POLLED_STEP_OPS : STEP_OPS);
        if (polled) {
            cpu->poll();
        }
        cpu->count();
        if (!polled && window->done_ops >= rescue_at) {
            if (unit_stalled(&at_last_rescue, capture)) {
                cpu->rescue();
            }
            at_last_rescue = *capture;
            rescue_at = window->done_ops + rescue_ops;
        }
    }
    return cpu->stop(outcome);
}

uint64_t step_job(const struct cpu_ops *cpu, void *job, uint64_t ops)
{
    (void)ops;
    const struct kernel_job *same = job;
    cpu->run(same);
    return same->iterations * same->kernel->ops_per_iteration;
}
