#include "lib/checks/expect.h"

#include "lib/base/text.h"
#include "lib/run/odds.h"

/* With fewer records than this, that none has a value says little. */
#define RECORDS_TO_TELL 16U

/* More than any other source sends in some microseconds. */
#define STRAY_NMIS_MAX 7U

/* Other NMIs grow with the work too, but not to this share of its periods. */
#define DISCARDS_ONE_IN 8U

static bool is_valid(const struct check *check, const struct bits *bits, const struct sample *sample)
{
    return !bits->valid || bits->valid(&check->ibs, sample);
}

static uint64_t value_of(const struct check *check, const struct bits *bits, const struct sample *sample)
{
    if (bits->read) {
        return bits->read(&check->ibs, sample);
    }
    uint64_t value;
    memcpy(&value, (const uint8_t *)sample + bits->offset, sizeof value);
    return field_get(value, bits->mask);
}

static bool is_among(uint64_t value, struct values values)
{
    return value >= values.least && value <= values.most;
}

struct portion portion_of(const struct check *check, const struct seen *seen, const struct bits *bits,
                          struct values values)
{
    struct portion portion = {0};
    for (size_t i = 0; i < seen->kept; i++) {
        if (is_valid(check, bits, &seen->samples[i])) {
            portion.of++;
            portion.count += is_among(value_of(check, bits, &seen->samples[i]), values);
        }
    }
    return portion;
}

/* Halves the range of values, which needs no room to sort in. */
uint64_t median_of(const struct check *check, const struct seen *seen, const struct bits *bits)
{
    uint64_t low = 0;
    uint64_t high = field_get(bits->mask, bits->mask);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        struct portion portion = portion_of(check, seen, bits, BETWEEN(0, middle));
        if (2 * portion.count >= portion.of) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

void figure_of(struct check *check, const struct seen *seen, const struct bits *bits)
{
    struct portion portion = portion_of(check, seen, bits, AT_LEAST(1));
    if (seen->ran) {
        check_figure(check, "%s%s%s=%zu/%zu", seen->label ? seen->label : "", seen->label ? "_" : "", bits->name,
                     portion.count, portion.of);
    }
}

void expect_right(struct check *check, field_set fields)
{
    for (; fields; fields &= fields - 1) {
        enum field field = (enum field)__builtin_ctz(fields);
        check->judged |= check->sampler.fields[field].judged > 0;
        check->not_given = field_rules[field].name;
        check_field(check, field, &check->sampler.fields[field], NULL);
    }
}

void expect_no_leak(struct check *check)
{
    expect_right(check, FIELD_BIT(FIELD_FILTER) | FIELD_BIT(FIELD_LATENCY_FILTER));
    check->judged = true;
}

static struct portion look_at(struct check *check, const struct seen *seen, const struct bits *bits,
                              struct values values)
{
    struct portion portion =
        seen->ran && check->result.status != STATUS_SKIP ? portion_of(check, seen, bits, values) : (struct portion){0};
    check->judged |= portion.of > 0;
    check->not_given = bits->name;
    return portion;
}

static void show_figure(struct check *check, const struct seen *seen, const struct bits *bits, struct portion portion)
{
    if (seen->label && portion.of && !bits->read && field_get(bits->mask, bits->mask) == 1) {
        figure_of(check, seen, bits);
    }
}

static void show_record(struct check *check, const struct seen *seen, const struct sample *sample)
{
    uint64_t offset = sample_address(&check->ibs, seen->event.unit, sample) - seen->entry;
    const struct insn *insn = program_insn_at(seen->program, offset);
    check->result.record = (struct wrong_record){
        .has_sample = true,
        .sample = *sample,
        .ibs = check->ibs,
        .event = seen->event,
        .origin = offset < seen->program->code_bytes ? ORIGIN_PROGRAM : ORIGIN_UNSAID,
        .program = seen->program->name,
        .mnemonic = insn ? insn->mnemonic : NULL,
        .offset = offset,
    };
}

typedef bool check_report(struct check *check, const char *expected, const char *format, ...);

static void report(struct check *check, check_report *how, const struct seen *seen, const struct bits *bits,
                   struct values values, const char *share)
{
    const struct sample *sample = seen->samples;
    while (!is_valid(check, bits, sample) || is_among(value_of(check, bits, sample), values)) {
        sample++;
    }
    char expected[SENTENCE_SIZE];
    text_format(expected, sizeof expected, "%s %lu", bits->name, values.least);
    if (values.most == UINT64_MAX) {
        text_append(expected, sizeof expected, " or more");
    } else if (values.most > values.least) {
        text_append(expected, sizeof expected, " to %lu", values.most);
    }
    text_append(expected, sizeof expected, " in %s (%s)", share, seen->program->name);
    enum status before = check->result.status;
    struct portion portion = portion_of(check, seen, bits, values);
    how(check, expected, "%s %lu; %zu of %zu records differ", bits->name, value_of(check, bits, sample),
        portion.of - portion.count, portion.of);
    if (check->result.status != before) {
        show_record(check, seen, sample);
    }
}

void expect_most(struct check *check, const struct seen *seen, const struct bits *bits, struct values values)
{
    struct portion portion = look_at(check, seen, bits, values);
    size_t others = portion.of - portion.count;
    bool holds = !others || portion.count > others;
    show_figure(check, seen, bits, portion);
    if (!holds && check->look + 1 == LOOKS) {
        holds = others <= odds_count_limit(portion.of, 2, check->sampler.cpu_count) &&
                (portion.count || portion.of < RECORDS_TO_TELL);
    }
    if (!holds) {
        report(check, check_unlikely, seen, bits, values, "most records");
    }
}

void expect_some(struct check *check, const struct seen *seen, const struct bits *bits, struct values values)
{
    struct portion portion = look_at(check, seen, bits, values);
    show_figure(check, seen, bits, portion);
    if (portion.of && !portion.count) {
        report(check, check_unlikely, seen, bits, values, "some record");
    }
}

void expect_ever(struct check *check, const struct seen *seen, const struct bits *bits, bool value)
{
    struct portion portion = look_at(check, seen, bits, IS(value));
    if (portion.of && !portion.count) {
        bool telling = check->look + 1 < LOOKS || portion.of >= RECORDS_TO_TELL;
        report(check, telling ? check_dead : check_unlikely, seen, bits, IS(value), "some record");
    }
}

void skip_if_hidden(struct check *check, const struct seen *seen, const struct bits *address, const struct bits *valid)
{
    struct portion zero = portion_of(check, seen, address, IS(0));
    if (2 * zero.count > zero.of && (check->sampler.oracle.guest || portion_of(check, seen, valid, IS(1)).count)) {
        check_skip(check, "no record gives %s", address->name);
    }
}

void expect_ratio(struct check *check, uint64_t value, uint64_t reference, struct values percent, const char *what)
{
    uint64_t found = value * PERCENT / max_u64(reference, 1);
    if (!check_is_over(check) && !is_among(found, percent)) {
        char expected[SENTENCE_SIZE];
        text_format(expected, sizeof expected, "%s: %lu%% to %lu%%", what, percent.least, percent.most);
        check_unlikely(check, expected, "%lu%% (%lu to %lu)", found, value, reference);
    }
}

void expect_spacing(struct check *check, const struct seen *first, const struct seen *second, struct values percent,
                    const char *what)
{
    if (first->ran && second->ran) {
        check_figure(check, "%s_percent=%lu", first->label,
                     PERCENT * ops_per_record(second) / max_u64(ops_per_record(first), 1));
        expect_ratio(check, ops_per_record(second), ops_per_record(first), percent, what);
    }
}

/* An NMI too many for each record is left to setup.doubled. */
void expect_quiet_discards(struct check *check, const struct seen *seen, unsigned periods)
{
    if (seen->ran && seen->empty_nmis > seen->records + STRAY_NMIS_MAX + periods * check->scale / DISCARDS_ONE_IN) {
        char expected[SENTENCE_SIZE];
        char event[EVENT_TEXT_SIZE];
        text_format(expected, sizeof expected, "no NMI for a sample that is discarded (%s, %s)", seen->program->name,
                    event_format(&seen->event, event));
        check_unlikely(check, expected, "%lu of %lu NMIs found no record, in %lu instructions at period %u",
                       seen->empty_nmis, seen->nmis, seen->ops, seen->event.period);
    }
}
