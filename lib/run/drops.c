#include "lib/run/drops.h"

#include "lib/base/text.h"

#define SCORE_CLEARED (-24)
#define SCORE_DOUBTED 4
#define SCORE_FAILS   72 /* by chance less than once in 10^14, if records are independent */
#define ROUNDS_MAX    128U

/*
 * A round's gain is limited, so that a failure takes at least this many rounds that each fall short. Where the work is
 * uneven it takes more, since a whole round may go one way by chance. This unit's tags may keep falling in another
 * unit's handler, and the same work may take far more cycles while other CPUs keep memory busy.
 */
#define ROUNDS_TO_FAIL        2U
#define ROUNDS_TO_FAIL_UNEVEN 12U

/* Where the work offers the filter nothing, more rounds will not change that. */
#define IDLE_ROUNDS_MAX 8U

/* The rounds use four periods in turn: 16/16, 15/16, 14/16 and 13/16 of the one that was asked for. */
#define PERIODS_IN_TURN 4U
#define PERIOD_SHARES   16U

bool drops_need_cycles(const struct ibs_event *event)
{
    return event->cnt_ctl && !units[event->unit].random_count && (event->l3missonly || event->ldlat);
}

/*
 * Another unit's filter changes how many NMIs come, and when. Then the two runs cannot be compared. After each NMI, a
 * loop that lay in the loop buffer is fetched again. And tags that fall in the handler fill this unit's buffer.
 */
static bool another_is_filtered(const struct job *job, enum ibs_unit unit)
{
    bool filtered = false;
    FOR_EACH_UNIT (other) {
        filtered |= other != unit && event_filters(&job->events[other]);
    }
    return filtered;
}

/* How often a loop in the loop buffer is fetched depends on the NMIs. A loop with a call never gets in there. */
static bool is_always_fetched(const struct program *program)
{
    bool calls = false;
    for (const struct insn *insn = program->insns; insn < program->insns + program->insn_count; insn++) {
        calls |= insn_kind(insn->flags) == KIND_CALL && !(insn->flags & INSN_UNREACHED);
    }
    return calls;
}

static bool is_testable(const struct job *job, enum ibs_unit unit, bool forces_fetches)
{
    const struct ibs_event *event = &job->events[unit];
    if (!event_filters(event) || drops_need_cycles(event) || another_is_filtered(job, unit)) {
        return false;
    }
    return units[unit].samples_ops || forces_fetches ||
           (!event->l3missonly && !event->fetchlat && is_always_fetched(job->program));
}

/* Whether only the op unit can tell which loads this event's filter must pass. */
static bool needs_timing(const struct ibs_event *event)
{
    return event->ldlat && !units[event->unit].latency;
}

void drops_begin(struct drop_test *test, const struct request *request, bool forces_fetches)
{
    *test = (struct drop_test){*request, .filtered = *request->job, .unfiltered = *request->job};
    FOR_EACH_UNIT (unit) {
        const struct ibs_event *event = &request->job->events[unit];
        test->unfiltered.events[unit] = event_without_filters(*event);
        if (is_testable(request->job, unit, forces_fetches)) {
            /* An NMI changes how long the next miss takes, so a latency must be well above the threshold. */
            test->strict[unit] = *event;
            test->strict[unit].ldlat *= 2;
            test->strict[unit].fetchlat *= 2;
        }
    }
    /*
     * Only counted ops give each instruction the same tags with the filter as without, and no other unit's NMIs may
     * come between.
     */
    test->has_one_unit = count_bits(events_units(test->unfiltered.events)) == 1;
    test->scores_insns =
        test->has_one_unit && test->strict[UNIT_OP].cnt_ctl && request->job->program->insn_count <= SCORED_INSNS_MAX;
}

static bool observe(void *context, const struct record *record)
{
    struct drop_test *test = context;
    const struct ibs_event *strict = &test->strict[record->unit];
    const struct program *program = test->unfiltered.program;
    bool filtered = test->filters_are_on;

    /* Where another unit says what is due, a wrong address must not look like a record that was dropped. */
    if (strict->period && (record->origin == ORIGIN_PROGRAM || needs_timing(strict))) {
        bool due = !filtered && oracle_must_pass(test->oracle, strict, record);
        test->units[record->unit].due += due;
        test->units[record->unit].passed += filtered;
        if (test->scores_insns && record->insn) {
            test->insns[record->insn - program->insns].due += due;
            test->insns[record->insn - program->insns].passed += filtered;
        }
    }
    const struct observer *observer = &test->request.observer;
    return !observer->observe || observer->observe(observer->context, record);
}

struct timing {
    struct drop_test *test;
    enum ibs_unit unit;
};

static bool observe_timed(void *context, const struct record *record)
{
    const struct timing *timing = context;
    struct ibs_event strict = timing->test->strict[timing->unit];
    strict.unit = UNIT_OP;
    timing->test->units[timing->unit].due += record->data && oracle_must_pass(timing->test->oracle, &strict, record);
    return true;
}

/* Runs the round's work once more, with the op unit alone in the place of this one. */
static bool time_loads(struct drop_test *test, struct sampler *sampler, enum ibs_unit unit)
{
    struct request request = {&test->timed, test->request.work, .ops_max = test->last.ops + 1,
                              .polled = test->request.polled,
                              .observer = {observe_timed, &(struct timing){test, unit}}};
    struct counts counts;
    test->timed = test->unfiltered;
    memset(test->timed.events, 0, sizeof test->timed.events);
    test->timed.events[UNIT_OP] = test->unfiltered.events[unit];
    test->timed.events[UNIT_OP].unit = UNIT_OP;
    test->timed.events[UNIT_OP].period = (uint32_t)max_u64(test->unfiltered.events[unit].period, OP_PERIOD_MIN);
    request.wanted[UNIT_OP] = test->request.wanted[unit];
    return sampler_run(sampler, &request, &counts);
}

/* Adds the round that has just ended to a score of this unit, and returns its points. */
static int64_t score_round(const struct drop_test *test, enum ibs_unit unit, struct drop_score *score)
{
    /* A filter fails once it loses half of the records that are due, or two thirds if timing plays a part. */
    const struct ibs_event *event = &test->strict[unit];
    bool exact = event->cnt_ctl && !event->l3missonly && !event->ldlat;
    int64_t shortfall = score->due - (exact ? 2 : 3) * (int64_t)score->passed;

    bool even = test->has_one_unit && event->cnt_ctl;
    int64_t gain_max = SCORE_FAILS / (even ? ROUNDS_TO_FAIL : ROUNDS_TO_FAIL_UNEVEN);
    int64_t gain = shortfall - score->shortfall;
    score->shortfall = shortfall;
    score->points += gain < gain_max ? gain : gain_max;
    return score->points;
}

static void fail(struct drop_test *test, struct sampler *sampler, const char *id, enum ibs_unit unit,
                 const struct insn *insn)
{
    const struct job *job = test->request.job;
    struct drop_score score = insn ? test->insns[insn - job->program->insns] : test->units[unit];
    struct finding finding = {STATUS_FAIL, BASIS_RECORDS, id,
                              .field = units[unit].terms[__builtin_ctz(event_filters(&job->events[unit]))],
                              .record = {.origin = insn ? ORIGIN_PROGRAM : ORIGIN_UNSAID,
                                         .program = job->program->name,
                                         .offset = insn ? insn->offset : 0}};
    char event[EVENT_TEXT_SIZE];
    text_format(finding.expected, sizeof finding.expected,
                "about %u records%s%s with %s, as the same work gave with no filter", score.due, insn ? " of " : "",
                insn ? insn->mnemonic : "", event_format(&job->events[unit], event));
    finding_say(&finding, "%u records: the filter stalls or drops too much", score.passed);
    sampler_found(sampler, finding);
    test->failed = true;
}

static void weigh(struct drop_test *test, struct sampler *sampler, const char *id)
{
    const struct program *program = test->unfiltered.program;
    int64_t highest = 0;
    enum ibs_unit worst_unit = UNIT_OP;
    const struct insn *worst_insn = NULL;
    FOR_EACH_UNIT (unit) {
        int64_t score = score_round(test, unit, &test->units[unit]);
        worst_unit = score > highest ? unit : worst_unit;
        highest = score > highest ? score : highest;
    }
    for (unsigned i = 0; i < min_u64(program->insn_count, SCORED_INSNS_MAX); i++) {
        int64_t score = score_round(test, UNIT_OP, &test->insns[i]);
        worst_insn = score > highest ? &program->insns[i] : worst_insn;
        highest = score > highest ? score : highest;
    }
    test->rounds++;
    if (highest >= SCORE_FAILS) {
        fail(test, sampler, id, worst_insn ? UNIT_OP : worst_unit, worst_insn);
    }
    test->in_doubt = !test->failed && highest >= SCORE_DOUBTED && test->rounds < ROUNDS_MAX;
}

/*
 * A period in cycles may be as long as a lap of the loop. With no NMI to disturb them, the tags then keep falling on an
 * instruction that the filter discards. That cannot happen at each of several periods.
 */
static void choose_periods(struct drop_test *test)
{
    FOR_EACH_BIT (unit, events_units(test->strict)) {
        const struct ibs_event *asked = &test->strict[unit];
        if (units[unit].samples_ops && !asked->cnt_ctl) {
            uint32_t less = asked->period / PERIOD_SHARES * (test->rounds % PERIODS_IN_TURN);
            test->filtered.events[unit].period = test->unfiltered.events[unit].period =
                (uint32_t)max_u64(round_up(asked->period - less, PERIOD_STEP), units[unit].period_min);
        }
    }
}

bool drops_round(struct drop_test *test, struct sampler *sampler, const char *id)
{
    struct request request = test->request;
    struct counts filtered;
    test->oracle = &sampler->tally.oracle;
    choose_periods(test);
    request.job = &test->unfiltered;
    request.observer = (struct observer){observe, test};
    if (!sampler_run(sampler, &request, &test->last)) {
        return false;
    }
    test->records += counts_records(&test->last);
    FOR_EACH_UNIT (unit) {
        if (needs_timing(&test->strict[unit]) && !time_loads(test, sampler, unit)) {
            return false;
        }
    }
    request.job = &test->filtered;
    request.ops_max = test->last.ops + 1;
    /* A unit whose buffer fills first stands still, and so sees less work than it did without the filter. */
    FOR_EACH_BIT (unit, events_units(test->strict)) {
        request.wanted[unit] *= 2;
    }
    test->filters_are_on = true;
    bool ran = sampler_run(sampler, &request, &filtered);
    test->filters_are_on = false;
    if (!ran || filtered.work_ended) {
        return false;
    }
    weigh(test, sampler, id);
    return true;
}

bool drops_settle(struct drop_test *test, struct sampler *sampler, const char *id, unsigned rounds_min)
{
    uint64_t deadline_ticks = sampler_deadline(sampler);
    bool passed = false;
    for (bool open = true; open && drops_round(test, sampler, id) && !test->failed;) {
        open = test->in_doubt || test->rounds < rounds_min;
        passed = true;
        FOR_EACH_BIT (unit, events_units(test->strict)) {
            struct drop_score score = test->units[unit];
            open |= score.points > SCORE_CLEARED && test->rounds < (score.due ? ROUNDS_MAX : IDLE_ROUNDS_MAX);
            passed &= score.passed && score.points < SCORE_DOUBTED;
        }
        open &= sampler->cpu->ticks() < deadline_ticks;
    }
    return test->failed || passed;
}
