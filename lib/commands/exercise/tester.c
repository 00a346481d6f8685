#include "lib/commands/exercise/tester.h"

#include "lib/commands/exercise/aim.h"
#include "lib/ibs/filter.h"

/* Beside the op unit, the fetch unit takes this part of a round. */
#define FETCH_PART 4U

#define SILENT_ROUNDS_TO_FAIL 3U

static bool observe(void *context, const struct record *record)
{
    struct tester *tester = context;
    tester->last_insn = record->insn;
    tester->program_records += record->origin == ORIGIN_PROGRAM;
    if (tester->test->coverage) {
        coverage_add_record(tester->test->coverage, &tester->hits, &tester->loaded.job, record);
    }
    if (tester->has_filter) {
        passage_count(&tester->passage, &tester->sampler.oracle, record, tester->filter_on);
    }
    return true;
}

bool tester_sample(struct tester *tester, struct request *request, struct yield *yield, struct symptoms *symptoms,
                   struct outcome *outcome)
{
    const struct test *test = tester->test;
    request->job = &tester->loaded.job;
    request->work = loaded_work(&tester->loaded);
    request->observe = observe;
    request->observer = tester;
    tester->hits = (struct hits){0};
    tester->last_insn = NULL;
    bool ran = sampler_run(&tester->sampler, request, yield, outcome);
    symptoms->failing |= yield->failing;
    if (test->coverage) {
        coverage_add_hits(test->coverage, &tester->hits, test->listing, request->job, request->plan.events);
    }
    return ran;
}

static struct request unfiltered_request(const struct listing *listing)
{
    struct request request = {0};
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        request.plan.events[unit] = event_without_filters(listing->events[unit]);
    }
    if (listing->events[UNIT_FETCH].period) {
        request.wanted[UNIT_FETCH] = listing->events[UNIT_OP].period ? ROUND_RECORDS / FETCH_PART : ROUND_RECORDS / 2;
    }
    request.wanted[UNIT_OP] = listing->events[UNIT_OP].period ? ROUND_RECORDS - request.wanted[UNIT_FETCH] : 0;
    return request;
}

/* The work of `unfiltered` again, with the filters. It has room for more records than that can give. */
static bool sample_filtered(struct tester *tester, const struct request *unfiltered, uint64_t ops,
                            struct symptoms *symptoms, struct outcome *outcome)
{
    struct request request = {.ops_max = ops};
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        request.plan.events[unit] = tester->test->listing->events[unit];
        request.wanted[unit] = 2 * unfiltered->wanted[unit];
    }
    tester->filter_on = true;
    bool ran = tester_sample(tester, &request, &(struct yield){0}, symptoms, outcome);
    tester->filter_on = false;
    return ran;
}

/* Returns whether a unit gave no record, and should be tried again. */
static bool silence_in_doubt(const struct request *request, const struct yield *yield, unsigned *silent_rounds,
                             struct symptoms *symptoms)
{
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        if (request->wanted[unit] && !yield->records[unit]) {
            symptoms->silent_unit = unit;
            symptoms->failing |= bits_if(++*silent_rounds >= SILENT_ROUNDS_TO_FAIL, BIT(SYMPTOM_SILENT));
            return true;
        }
    }
    *silent_rounds = 0;
    return false;
}

static bool sample_rounds(struct tester *tester, struct symptoms *symptoms, struct outcome *outcome)
{
    const struct test *test = tester->test;
    struct request request = unfiltered_request(test->listing);
    uint64_t records = 0;
    unsigned silent_rounds = 0;
    for (bool in_doubt = true; in_doubt || records < test->records; records += ROUND_RECORDS) {
        struct yield yield;
        if (!tester_sample(tester, &request, &yield, symptoms, outcome)) {
            return false;
        }
        in_doubt = silence_in_doubt(&request, &yield, &silent_rounds, symptoms);
        if (tester->has_filter && !in_doubt) {
            if (!sample_filtered(tester, &request, yield.ops, symptoms, outcome)) {
                return false;
            }
            in_doubt = passage_in_doubt(&tester->passage, &test->listing->program, symptoms);
        }
        if (symptoms->failing & (test->wanted | BIT(SYMPTOM_SILENT))) {
            break;
        }
    }
    return true;
}

static void collect(struct tester *tester, struct symptoms *symptoms)
{
    const struct test *test = tester->test;
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        const struct field_result *result = &tester->sampler.fields[field];
        if (test->coverage) {
            test->coverage->judged[field] += result->judged;
        }
        if (result->state != FIELD_HOLDS) {
            symptoms->once |= bits_if(result->state == FIELD_WRONG_ONCE, BIT(field));
            symptoms->fields[field] = *result;
        }
    }
    symptoms->failing &= test->wanted;
    symptoms->once &= test->wanted;
    if (symptoms->failing | symptoms->once) {
        symptoms->job = tester->loaded.job;
    }
}

bool tester_run(struct tester *tester, const struct test *test, struct symptoms *symptoms, struct outcome *outcome)
{
    struct sampler *sampler = &tester->sampler;
    const struct ibs_event *events = test->listing->events;
    uint64_t records_before = sampler->records;
    field_set failed_before = sampler->failed;
    tester->test = test;
    tester->has_filter = event_is_filtered(&events[UNIT_OP]) || event_is_filtered(&events[UNIT_FETCH]);
    if (tester->has_filter) {
        passage_begin(&tester->passage, events);
    }
    symptoms->failing = symptoms->once = 0;
    sampler_forget(sampler);
    /* A test for one symptom confirms that anew, and spends nothing on any other. */
    if (test->wanted != ALL_SYMPTOMS) {
        sampler->failed = ~(field_set)test->wanted;
    }
    bool ran = load_listing(&tester->loaded, test->listing, tester->slices, sampler, outcome) &&
               sample_rounds(tester, symptoms, outcome) &&
               (!test->aims || tester->has_filter || symptoms->failing || aim_at_rarest(tester, symptoms, outcome));
    sampler->cpu->unmap_windows();
    collect(tester, symptoms);
    symptoms->records = sampler->records - records_before;
    sampler->failed = failed_before | (field_set)(symptoms->failing & BITS(FIELD_COUNT - 1, 0));
    return ran;
}
