#include "lib/commands/exercise/trial.h"

#include "lib/commands/exercise/aim.h"

/* Beside the op unit, each other unit takes this part of a round. */
#define OTHER_PART 4U

#define SILENT_ROUNDS_TO_FAIL 3U

static unsigned filters_of(const struct job *job)
{
    unsigned filters = 0;
    FOR_EACH_UNIT (unit) {
        filters |= event_filters(&job->events[unit]);
    }
    return filters;
}

static uint32_t round_records(const struct trial *trial)
{
    return (uint32_t)min_u64(trial->records, CAPTURE_RECORDS_MAX);
}

static bool observe(void *context, const struct record *record)
{
    struct trial_state *state = context;
    const struct job *job = state->sampler->tally.oracle.job;
    state->last_insn = record->insn;
    state->heard_units |= 1U << record->unit;
    state->program_records += record->origin == ORIGIN_PROGRAM;
    if (state->trial->coverage) {
        coverage_add_record(state->trial->coverage,
                            state->drop_test.filters_are_on ? &state->filtered_hits : &state->hits, job, record);
    }
    return true;
}

struct request trial_request(struct trial_state *state, const struct job *job)
{
    return (struct request){job, loaded_work(&state->loaded), .polled = state->sampler->context->polls,
                            .observer = {observe, state}};
}

static struct request round_request(struct trial_state *state)
{
    struct request request = trial_request(state, &state->loaded.job);
    const struct ibs_event *events = request.job->events;
    uint32_t round = round_records(state->trial);
    uint32_t left = round;
    FOR_EACH_BIT (unit, events_units(events) & ~BIT(UNIT_OP)) {
        request.wanted[unit] = events[UNIT_OP].period ? round / OTHER_PART : round / 2;
        left -= request.wanted[unit];
    }
    request.wanted[UNIT_OP] = events[UNIT_OP].period ? left : 0;
    return request;
}

/* Returns whether a unit gave no record without its filters, and should be tried again. */
static bool silence_in_doubt(struct trial_state *state, unsigned *silent_rounds)
{
    FOR_EACH_BIT (unit, events_units(state->loaded.job.events)) {
        if (state->drop_test.last.records[unit]) {
            continue;
        }
        if (++*silent_rounds == SILENT_ROUNDS_TO_FAIL) {
            struct finding finding = {STATUS_FAIL, .id = "exercise.silent", .origin = &units[unit],
                                      .observed = "none, with no filter, in several starts"};
            text_format(finding.expected, sizeof finding.expected, "records from %s", units[unit].name);
            sampler_found(state->sampler, finding);
            state->silent_units |= 1U << unit;
        }
        return *silent_rounds < SILENT_ROUNDS_TO_FAIL;
    }
    *silent_rounds = 0;
    return false;
}

static bool sample_rounds(struct trial_state *state)
{
    const struct trial *trial = state->trial;
    struct drop_test *test = &state->drop_test;
    struct request request = round_request(state);
    unsigned silent_rounds = 0;
    drops_begin(test, &request, false);
    request.job = &test->unfiltered;
    bool filtered = filters_of(&state->loaded.job);
    for (uint64_t records = round_records(trial);; records += round_records(trial)) {
        if (filtered && !test->failed ? !drops_round(test, state->sampler, "exercise.dropped")
                                      : !sampler_run(state->sampler, &request, &test->last)) {
            return false;
        }
        bool in_doubt = silence_in_doubt(state, &silent_rounds) || test->in_doubt;
        bool found =
            trial->only && (trial->only->rule ? tally_fails(&state->sampler->tally, trial->only) : test->failed);
        bool late = trial->deadline_ticks && state->sampler->cpu->ticks() >= trial->deadline_ticks;
        if (found || late || silent_rounds >= SILENT_ROUNDS_TO_FAIL || (!in_doubt && records >= trial->records)) {
            return true;
        }
    }
}

static void add_coverage(struct trial_state *state)
{
    const struct trial *trial = state->trial;
    coverage_add_hits(trial->coverage, &state->hits, trial->listing, &state->drop_test.unfiltered);
    if (filters_of(&state->loaded.job)) {
        coverage_add_hits(trial->coverage, &state->filtered_hits, trial->listing, &state->loaded.job);
    } else if (trial->aims && !state->sampler->findings.count) {
        aim_at_rarest(state);
    }
    FOR_EACH_RULE (rule) {
        trial->coverage->judged[rule] += state->sampler->tally.judged[rule];
    }
}

bool trial_run(struct trial_state *state, const struct trial *trial)
{
    struct sampler *sampler = state->sampler;
    struct outcome outcome = {0};
    state->trial = trial;
    state->hits = state->filtered_hits = (struct hits){0};
    sampler->only = trial->only;
    load_listing(&state->loaded, trial->listing, sampler, &outcome);
    bool ran = sampler_heed(sampler, &outcome) && sample_rounds(state);
    if (ran && trial->coverage) {
        add_coverage(state);
    }
    sampler->cpu->unmap_windows();
    sampler->only = NULL;
    tally_report(&sampler->tally, NULL, &sampler->findings);
    return ran;
}
