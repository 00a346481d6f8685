#include "lib/base/random.h"
#include "lib/run/batch.h"

/* Microcode can far outnumber the ops that are wanted. */
#define SPARE_RECORDS          512U
#define RECORDS_PER_WANTED_MAX 16U

/* Ends any one sampling or confirmation, on a CPU that has become very slow. */
#define SAMPLING_SECONDS (STEP_TIMEOUT_SECONDS / 3)

/* Instructions to a count, at the most that a loop of slow accesses runs. */
#define SLOW_OPS_PER_COUNT 2U

/* A latency filter may pass nothing but latencies that wrapped, so those are held against all that it was offered. */
static void count_offered(struct sampler *sampler, const struct plan *plan, uint64_t ops)
{
    for (const struct ibs_event *event = plan->events; event < plan->events + UNIT_COUNT; event++) {
        if (event->period && (event->ldlat || event->fetchlat)) {
            sampler->fields[FIELD_LATENCY_FILTER].judged +=
                ops / event->period / (event->cnt_ctl ? 1 : SLOW_OPS_PER_COUNT);
        }
    }
}

bool batch_take(struct sampler *sampler, const struct request *request, const size_t sizes[UNIT_COUNT],
                struct progress *progress, struct yield *yield, struct outcome *outcome)
{
    struct plan plan = request->plan;
    struct capture capture = {0};
    plan.seed = random_next(&sampler->random);
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        plan.events[unit].unit = unit;
        capture.units[unit].samples = sampler->batch[unit];
        capture.units[unit].capacity = plan.events[unit].period ? min_u64(sizes[unit], SAMPLER_BATCH_RECORDS) : 0;
    }
    capture.units[UNIT_OP].resume_count = yield->ops ? 0 : request->first_count;
    bool ran = capture_fill(sampler->cpu, &plan, &capture, request->work, progress, outcome);
    sampler_judge(sampler, request, &capture, yield);
    count_offered(sampler, &plan, progress->ops);
    yield->ops += progress->ops;
    progress->spent |= !capture_full(&capture);
    return ran;
}

uint64_t batch_deadline(const struct sampler *sampler)
{
    return sampler->cpu->ticks() + SAMPLING_SECONDS * sampler->machine->ticks_per_second;
}

/* Sized by the yield so far. */
static size_t next_batch_size(const struct request *request, const struct yield *yield, enum ibs_unit unit)
{
    uint64_t wanted = request->wanted[unit];
    if (yield->accepted[unit] >= wanted || yield->records[unit] >= SPARE_RECORDS + wanted * RECORDS_PER_WANTED_MAX) {
        return 0;
    }
    uint64_t records = (wanted - yield->accepted[unit]) * (yield->records[unit] + 1) / (yield->accepted[unit] + 1);
    return max_u64(records, min_u64(wanted, BATCH_RECORDS_MIN));
}

/* Records that are mostly wrong will not bring the wanted ones, however many there are. */
static bool is_hopeless(const struct sampler *sampler, const struct yield *yield)
{
    bool mostly_wrong = false;
    for (field_set rest = sampler->touched & FIELDS_OF_IDENTITY; rest; rest &= rest - 1) {
        const struct field_result *result = &sampler->fields[__builtin_ctz(rest)];
        mostly_wrong |= result->wrong >= BATCH_RECORDS_MIN && 2 * result->wrong > result->judged;
    }
    return mostly_wrong && !yield->accepted[UNIT_OP] && !yield->accepted[UNIT_FETCH];
}

bool sampler_run(struct sampler *sampler, const struct request *request, struct yield *yield, struct outcome *outcome)
{
    uint64_t deadline_ticks = batch_deadline(sampler);
    *yield = (struct yield){0};
    for (bool spent = false; !spent && (!request->ops_max || yield->ops < request->ops_max);) {
        size_t sizes[UNIT_COUNT] = {next_batch_size(request, yield, UNIT_OP),
                                    next_batch_size(request, yield, UNIT_FETCH)};
        struct progress progress = {.ops_max = request->ops_max ? request->ops_max - yield->ops : 0,
                                    .deadline_ticks = deadline_ticks};
        if (!sizes[UNIT_OP] && !sizes[UNIT_FETCH]) {
            break;
        }
        if (!batch_take(sampler, request, sizes, &progress, yield, outcome)) {
            return false;
        }
        spent = progress.spent || is_hopeless(sampler, yield);
    }
    return sampler_confirm(sampler, request, yield, outcome);
}
