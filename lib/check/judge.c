#include "lib/check/judge.h"

#include "lib/ibs/filter.h"

#define TERM_SIZE 96

#define WRAPPED_RECORDS_MAX 5U

/* More than any other source sends in a trial of some microseconds. */
#define STRAY_NMIS_MAX 7U

/* Larger values are addresses. */
#define DECIMAL_MAX 0xFFFFU

static const char *describe_trial(const struct evidence *evidence, char text[EXPECTED_SIZE])
{
    static const char *const memory[] = {[MEMORY_WB] = "", [MEMORY_WC] = ", WC memory", [MEMORY_UC] = ", UC memory"};
    static const char *const pages[] = {
        [PAGES_FIRMWARE] = "", [PAGES_4K] = ", 4K pages", [PAGES_2M] = ", 2M pages", [PAGES_1G] = ", 1G pages"};
    const struct trial *trial = evidence->trial;
    char event[EVENT_TEXT_SIZE];

    text_format(text, EXPECTED_SIZE, "%s%s%s%s%s", trial->kernel, pages[trial->pages], memory[trial->memory],
                trial->placement == PLACE_OTHER_SOCKET ? ", another socket" : "", trial->code_high ? ", run high" : "");
    if (event_is_filtered(&evidence->event)) {
        text_append(text, EXPECTED_SIZE, ", %s", event_format(&evidence->event, event));
    }
    return text;
}

static bool takes_any_number(const struct trial *trial)
{
    return trial->periods || trial->follows_control;
}

bool judge_enough(const struct evidence *evidence, struct finding *finding)
{
    const struct trial *trial = evidence->trial;
    if (takes_any_number(trial) || evidence->count >= trial_wanted(trial)) {
        return true;
    }
    char where[EXPECTED_SIZE];
    char expected[EXPECTED_SIZE];
    text_format(expected, sizeof expected, "%u %s (%s)", trial_wanted(trial), trial_selector(trial)->name,
                describe_trial(evidence, where));
    finding_failed(finding, expected,
                   "%zu of %lu records, in %lu instructions at period %u; %lu NMIs came, %lu were lost",
                   evidence->count, evidence->taken, evidence->done_ops, evidence->event.period, evidence->nmis,
                   evidence->lost_nmis);
    if (evidence->taken > evidence->count) {
        finding_show(finding, evidence, &evidence->passed_over);
    }
    return false;
}

static bool share_met(enum share share, struct tally tally)
{
    switch (share) {
    case IN_NEARLY_ALL:
        return tally.broken <= WRAPPED_RECORDS_MAX;
    case IN_MOST:
        return !tally.broken || tally.broken < tally.judged - tally.broken;
    case IN_SOME:
        return !tally.broken || tally.broken < tally.judged;
    default:
        return !tally.broken;
    }
}

static const char *format_term(const struct field *field, uint64_t value, char text[TERM_SIZE])
{
    if (field->statement) {
        text_format(text, TERM_SIZE, "%s%s", value ? "" : "not: ", field->name);
    } else if (value > DECIMAL_MAX) {
        text_format(text, TERM_SIZE, "%s 0x%lx", field->name, value);
    } else {
        text_format(text, TERM_SIZE, "%s %lu", field->name, value);
    }
    return text;
}

/* Returns how many records it could be held against. */
static size_t judge_expectation(const struct evidence *evidence, const struct expectation *expectation,
                                struct finding *finding)
{
    static const char *const shares[] = {[IN_EVERY] = "every record",
                                         [IN_NEARLY_ALL] = "all records but a few",
                                         [IN_MOST] = "most records",
                                         [IN_SOME] = "some record"};
    const struct field *field = expectation->field;
    struct tally tally = evidence_tally(evidence, expectation);
    if (evidence->trial->label && field->mask && !field->right && tally.judged) {
        finding_figure(finding, "%s_%s=%zu/%zu", evidence->trial->label, field->name, evidence_count(evidence, field),
                       tally.judged);
    }
    if (share_met(expectation->share, tally)) {
        return tally.judged;
    }
    struct record record = record_of(evidence, tally.first_broken);
    char term[TERM_SIZE];
    char where[EXPECTED_SIZE];
    char expected[EXPECTED_SIZE];

    text_format(expected, sizeof expected, "%s in %s (%s)",
                format_term(field, expected_value(expectation, &record), term),
                field->right ? "this record" : shares[expectation->share], describe_trial(evidence, where));
    finding_broken(finding, expected, "%s; %zu of %zu records differ",
                   format_term(field, field_read(field, &record), term), tally.broken, tally.judged);
    finding_show(finding, evidence, tally.first_broken);
    return tally.judged;
}

static bool judge_trial(const struct evidence *evidence, struct finding *finding)
{
    const struct expectation *expect = evidence->trial->expect;
    if (!judge_enough(evidence, finding)) {
        return false;
    }
    size_t judged = 0;
    for (size_t i = 0; i < EXPECTATIONS_MAX && expect[i].field; i++) {
        judged += judge_expectation(evidence, &expect[i], finding);
    }
    /* The records came, but the part withholds the field. That is no pass. */
    if (expect->field && !judged && !takes_any_number(evidence->trial)) {
        finding_skipped(finding, "no record gives %s", expect->field->name);
    }
    return finding->status != STATUS_FAIL;
}

void judge_expectations(const struct evidence *trials, size_t count, struct finding *finding)
{
    for (size_t i = 0; i < count; i++) {
        if (!trials[i].left_out && !judge_trial(&trials[i], finding)) {
            return;
        }
    }
}

/* An NMI too many for each record is left to setup.doubled. */
void judge_quiet_discards(const struct evidence *trial, struct finding *finding)
{
    if (trial->empty_nmis > trial->taken + STRAY_NMIS_MAX) {
        char where[EXPECTED_SIZE];
        char expected[EXPECTED_SIZE];
        text_format(expected, sizeof expected, "no NMI for a sample that is discarded (%s)",
                    describe_trial(trial, where));
        finding_broken(finding, expected, "%lu of %lu NMIs found no record, in %lu instructions at period %u",
                       trial->empty_nmis, trial->nmis, trial->done_ops, trial->event.period);
    }
}

uint64_t ops_per_record(const struct evidence *evidence)
{
    return evidence->done_ops / max_u64(evidence->count, 1);
}

bool judge_ratio(uint64_t value, uint64_t reference, struct bounds bounds, const char *what, struct finding *finding)
{
    uint64_t percent = value * PERCENT / max_u64(reference, 1);
    if (percent >= bounds.low_percent && percent <= bounds.high_percent) {
        return true;
    }
    char expected[EXPECTED_SIZE];
    text_format(expected, sizeof expected, "%s: %u%% to %u%%", what, bounds.low_percent, bounds.high_percent);
    return finding_broken(finding, expected, "%lu%% (%lu to %lu)", percent, value, reference);
}

void judge_pair(const struct evidence *pair, struct bounds bounds, const char *what, struct finding *finding)
{
    if (judge_enough(&pair[0], finding) && judge_enough(&pair[1], finding)) {
        uint64_t first = ops_per_record(&pair[0]);
        uint64_t second = ops_per_record(&pair[1]);
        finding_figure(finding, "%s_percent=%lu", pair->trial->label, PERCENT * second / max_u64(first, 1));
        judge_ratio(second, first, bounds, what, finding);
    }
}

void judge_doubled_period(const struct evidence *pair, struct finding *finding)
{
    static const struct bounds about_double = {135, 300};
    judge_pair(pair, about_double, "work per sample at twice the period, against before", finding);
}
