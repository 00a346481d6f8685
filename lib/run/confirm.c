/* A field fails only if fresh records show it wrong again. */
#include "lib/run/batch.h"
#include "lib/run/odds.h"

/* Where a filter passes little, a confirmation ends after this many periods for each record that it may take. */
#define CONFIRM_PERIODS 4U

/* A share that is within its bound after so many times the records that the bound speaks of needs no more. */
#define SHARE_SETTLED_FACTOR 8U

/* The fields that have gone wrong since the last confirmation, and now need one. */
static field_set suspects(struct sampler *sampler, struct yield *yield)
{
    field_set found = 0;
    for (field_set rest = sampler->touched; rest; rest &= rest - 1) {
        enum field field = (enum field)__builtin_ctz(rest);
        struct field_result *result = &sampler->fields[field];
        unsigned one_in = field_rules[field].one_in;
        if (!result->wrong || (one_in && (result->wrong == 1 || result->wrong * one_in <= result->judged))) {
            continue;
        }
        if (result->state == FIELD_FAILS || (sampler->failed & FIELD_BIT(field))) {
            result->state = FIELD_FAILS;
            yield->failing |= FIELD_BIT(field);
        } else {
            found |= FIELD_BIT(field);
        }
    }
    sampler->touched = 0;
    return found;
}

/* The state that the fresh records give the field; FIELD_SUSPECT while more of them could change that. */
static enum field_state weigh(const struct sampler *sampler, enum field field, bool last)
{
    const struct field_result *result = &sampler->fields[field];
    uint64_t one_in = field_rules[field].one_in;
    if (!one_in) {
        bool repeats = result->fresh_wrong >= odds_repeats_needed(sampler->records * sampler->cpu_count);
        return repeats ? FIELD_FAILS : last ? FIELD_WRONG_ONCE : FIELD_SUSPECT;
    }
    if (result->fresh_wrong > odds_count_limit(result->fresh_judged, (unsigned)one_in, sampler->cpu_count)) {
        return FIELD_FAILS;
    }
    bool settled =
        result->fresh_judged >= SHARE_SETTLED_FACTOR * one_in && result->fresh_wrong * one_in <= result->fresh_judged;
    return last || settled ? FIELD_HOLDS : FIELD_SUSPECT;
}

struct counts {
    uint64_t judged, wrong;
};

/* Returns the fields that are still open. */
static field_set weigh_all(struct sampler *sampler, field_set open, const struct counts before[FIELD_COUNT], bool last,
                           struct yield *yield)
{
    for (field_set rest = open; rest; rest &= rest - 1) {
        enum field field = (enum field)__builtin_ctz(rest);
        struct field_result *result = &sampler->fields[field];
        result->fresh_judged = (uint32_t)(result->judged - before[field].judged);
        result->fresh_wrong = (uint32_t)(result->wrong - before[field].wrong);
        result->state = weigh(sampler, field, last);
        if (result->state == FIELD_FAILS) {
            sampler->failed |= FIELD_BIT(field);
            yield->failing |= FIELD_BIT(field);
        }
        open &= result->state == FIELD_SUSPECT ? open : ~FIELD_BIT(field);
    }
    return open;
}

static bool confirm_fields(struct sampler *sampler, const struct request *request, field_set open, struct yield *yield,
                           struct outcome *outcome)
{
    struct request again = {request->job, request->plan, request->work, .first_count = request->first_count};
    const struct plan *plan = &request->plan;
    unsigned units = plan->events[UNIT_OP].period && plan->events[UNIT_FETCH].period ? UNIT_COUNT : 1;
    uint64_t ops_max = max_u64(capture_period_ops(plan, UNIT_OP), capture_period_ops(plan, UNIT_FETCH)) *
                       CONFIRM_RECORDS * CONFIRM_PERIODS;
    uint64_t deadline_ticks = batch_deadline(sampler);
    struct counts before[FIELD_COUNT];
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        before[field] = (struct counts){sampler->fields[field].judged, sampler->fields[field].wrong};
    }
    struct yield fresh = {0};
    bool ran = true;
    while (open) {
        uint64_t taken = fresh.records[UNIT_OP] + fresh.records[UNIT_FETCH];
        size_t size = max_u64(min_u64(max_u64(taken, BATCH_RECORDS_MIN), CONFIRM_RECORDS - taken) / units, 1);
        struct progress progress = {.deadline_ticks = deadline_ticks};
        ran = batch_take(sampler, &again, (size_t[]){size, size}, &progress, &fresh, outcome);
        bool last = !ran || !progress.ops || fresh.ops >= ops_max || sampler->cpu->ticks() >= deadline_ticks ||
                    fresh.records[UNIT_OP] + fresh.records[UNIT_FETCH] >= CONFIRM_RECORDS;
        open = weigh_all(sampler, open, before, last, yield);
    }
    return ran;
}

/* Fresh records may show another field wrong, which then gets fresh ones of its own. */
bool sampler_confirm(struct sampler *sampler, const struct request *request, struct yield *yield,
                     struct outcome *outcome)
{
    field_set tried = 0;
    for (field_set open = suspects(sampler, yield); open; open = suspects(sampler, yield) & ~tried) {
        tried |= open;
        if (!confirm_fields(sampler, request, open, yield, outcome)) {
            return false;
        }
    }
    for (field_set rest = tried; rest; rest &= rest - 1) {
        struct field_result *result = &sampler->fields[__builtin_ctz(rest)];
        result->state = result->state == FIELD_SUSPECT ? FIELD_WRONG_ONCE : result->state;
    }
    return true;
}
