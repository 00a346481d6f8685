/*
 * Records in perf's text. In a log, a line's words must be what its number decodes to, and a record must have the
 * lines that its registers call for. Outside one, only the numbers count, and any lines will do.
 */
#include "host/io/scan.h"
#include "host/log/parser.h"
#include "lib/base/text.h"

#include <ctype.h>
#include <strings.h>

struct label {
    enum ibs_unit unit;
    unsigned line;
};

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') {
        length++;
    }
    return length;
}

/* Reads a label and its colon. */
static bool scan_label(const char **at, struct label *label)
{
    if (tolower((unsigned char)**at) != 'i') {
        return false;
    }
    size_t length = name_length(*at);
    const char *colon = skip_blanks(*at + length);
    for (unsigned i = 0; *colon == ':' && i < UNIT_COUNT * DECODE_LINES_MAX; i++) {
        *label = (struct label){i / DECODE_LINES_MAX, i % DECODE_LINES_MAX};
        const char *name = decode_labels[label->unit][label->line];
        if (name && strncasecmp(*at, name, length) == 0 && !name[length]) {
            *at = skip_blanks(colon + 1);
            return true;
        }
    }
    return false;
}

bool perf_lines_knows(const char *text)
{
    struct label label;
    scan_text(&text, "# ");
    return scan_label(&text, &label);
}

/* Blanks are not compared: terminals expand the tab, and drop the space at which they wrap. */
static enum wholeness compare(const char *text, const char *expected)
{
    for (;; text++, expected++) {
        text = skip_blanks(text);
        expected = skip_blanks(expected);
        if (!*text) {
            return *expected ? LINE_PARTIAL : LINE_WHOLE;
        }
        if (*text != *expected) {
            return LINE_WRONG;
        }
    }
}

/* The items of a line depend on no register but its own. */
static enum wholeness judge(const struct parser *parser, const char *text, struct label *label, uint64_t *value,
                            char expected[DECODE_TEXT_SIZE])
{
    scan_text(&text, "# ");
    const char *digits = text;
    if (!scan_label(&digits, label)) {
        return LINE_WRONG;
    }
    char number[REGISTER_DIGITS + 1];
    const char *end = number;
    text_format(number, sizeof number, "%s", digits);
    if (!scan_hex(&end, value) || end - number < REGISTER_DIGITS) {
        return *skip_blanks(end) ? LINE_WRONG : LINE_PARTIAL;
    }
    struct sample sample = {0};
    sample_set_register(&sample, label->line, *value);
    expected[decode_lines(expected, &parser->recording.cpu, label->unit, &sample, 1U << label->line) - 1] = '\0';
    return compare(text, expected);
}

enum wholeness perf_lines_judge(const struct parser *parser, const char *text)
{
    struct label label;
    uint64_t value;
    char expected[DECODE_TEXT_SIZE];
    return judge(parser, text, &label, &value, expected);
}

/* For loose lines: gives the registers that are absent the bits that let the others be shown. */
static void assume_valid(struct record *record)
{
    unsigned absent = ~record->known_registers;
    if (record->unit == UNIT_FETCH) {
        uint64_t valid = FETCH_CTL_EN | FETCH_CTL_VAL | FETCH_CTL_PHY_ADDR_VALID;
        record->sample.fetch.ctl |= absent & BIT(FETCH_LINE_CTL) ? valid : 0;
        return;
    }
    struct op_regs *op = &record->sample.op;
    op->ctl |= absent & BIT(OP_LINE_CTL) ? OP_CTL_EN | OP_CTL_VAL : 0;
    op->data |= absent & BIT(OP_LINE_DATA) ? OP_DATA_BRN_RET : 0;
    op->data3 |= absent & BIT(OP_LINE_DATA3) ? OP_DATA3_LIN_ADDR_VALID | OP_DATA3_PHY_ADDR_VALID : 0;
}

static void end_loose_record(struct parser *parser, struct record *record)
{
    const struct source *source = parser->source;
    parser->recording = (struct recording){.cpu = source_cpu(source, 0, 0)};
    if (!source->hints.has_caps && !source->hints.has_signature && !parser->text.told_assumption) {
        complain("%s: decoding as Zen 6; name another CPU with --caps and --cpu", source->name);
        parser->text.told_assumption = true;
    }
    assume_valid(record);
    if (!decode_lines_shown(&parser->recording.cpu, record->unit, &record->sample) && !parser->text.told_invalid) {
        complain("%s: line %lu: as in perf, a record is not decoded unless En and Val are 1", source->name,
                 parser->text.first_line);
        parser->text.told_invalid = true;
    }
    parser_deliver(parser, record);
}

static void end_logged_record(struct parser *parser, struct record *record)
{
    bool announced = record->has_cpu || record->origin == ORIGIN_FAILURE;
    if (!announced ||
        record->known_registers != decode_lines_shown(&parser->recording.cpu, record->unit, &record->sample)) {
        uint64_t line_number = parser->line_number;
        parser->line_number = parser->text.first_line;
        parser_damage(parser, "the record that begins here has lost a line");
        parser->line_number = line_number;
    } else if (record->origin == ORIGIN_FAILURE || !raw_lines_expected(parser)) {
        parser_deliver(parser, record);
    }
}

void perf_lines_end(struct parser *parser)
{
    struct text_state *state = &parser->text;
    state->record.where = state->where;
    if (state->record.known_registers && !state->spoiled) {
        (state->record.origin == ORIGIN_HEX ? end_loose_record : end_logged_record)(parser, &state->record);
    }
    if (state->record.known_registers) {
        state->listed_count += state->record.origin == ORIGIN_TEXT;
        state->offender_follows = false;
    }
    state->record = (struct record){0};
    state->spoiled = false;
    *state->where = '\0';
}

static void gather(struct parser *parser, enum origin origin, struct label label, uint64_t value, bool intact)
{
    struct text_state *state = &parser->text;
    struct record *record = &state->record;
    if (record->known_registers &&
        (!label.line || label.unit != record->unit || (record->known_registers & BIT(label.line)))) {
        perf_lines_end(parser);
    }
    if (!record->known_registers) {
        state->first_line = parser->line_number;
    }
    record->origin = origin;
    record->unit = label.unit;
    record->known_registers |= 1U << label.line;
    sample_set_register(&record->sample, label.line, value);
    state->spoiled |= !intact;
}

bool perf_lines_announce(struct parser *parser, const char *value)
{
    struct text_state *state = &parser->text;
    uint64_t number, cpu;
    if (!scan_decimal(&value, &number) || !scan_text(&value, " cpu ") || !scan_decimal(&value, &cpu) ||
        cpu >= CPUS_MAX) {
        return false;
    }
    state->record.has_cpu = true;
    state->record.cpu = (unsigned)cpu;
    scan_word(&value, state->where, sizeof state->where);
    return true;
}

void perf_lines_take(struct parser *parser, const char *text)
{
    struct label label = {0};
    uint64_t value = 0;
    char expected[DECODE_TEXT_SIZE];
    enum wholeness wholeness = judge(parser, text, &label, &value, expected);
    bool of_check = *text == '#';
    bool of_step = parser->text.offender_follows && parser->step;
    gather(parser, of_check || of_step ? ORIGIN_FAILURE : ORIGIN_TEXT, label, value, wholeness == LINE_WHOLE);
    if (wholeness != LINE_WHOLE) {
        parser_damage(parser, "the %s line %s", decode_labels[label.unit][label.line],
                      wholeness == LINE_PARTIAL ? "is cut short" : "disagrees with its own hex number");
    } else if (of_check || of_step) {
        facts_add(&parser->source->pool, of_check ? ktap_diagnostics(parser) : &parser->step->facts, "perf", expected);
    }
}

/* A record that is lost whole shows only in the count. */
void perf_lines_check_count(struct parser *parser)
{
    const struct step *step = parser->step;
    bool lists_all = step_has_word(step, "-D") || step_has_word(step, "--dump-raw-trace");
    uint64_t kept = step_samples_kept(step);
    if (lists_all && step->has_result && step->verdict == VERDICT_PASS && kept != parser->text.listed_count) {
        parser_damage(parser, "%lu samples were kept, and the log has %lu", kept, parser->text.listed_count);
    }
}

/* A mistyped label would otherwise pass for chatter. */
static void refuse_unknown_label(struct parser *parser, const char *text)
{
    int length = (int)name_length(text);
    const char *rest = text + length;
    uint64_t value;
    if (strncasecmp(text, "ibs", strlen("ibs")) == 0 && length > (int)strlen("ibsprobe") + 1 &&
        scan_text(&rest, ": ") && scan_hex(&rest, &value) && !isalnum((unsigned char)*rest)) {
        parser_damage(parser, "perf has no label `%.*s`", length, text);
    }
}

/* The label may stand behind anything, such as a timestamp or the quotation marks of a mail. */
void perf_lines_take_loose(struct parser *parser, const char *text)
{
    struct label label;
    const char *at = text;
    while (!scan_label(&at, &label)) {
        if (!*at) {
            refuse_unknown_label(parser, skip_blanks(text));
            return;
        }
        at += max_u64(name_length(at), 1);
    }
    uint64_t value = 0;
    bool intact = scan_hex(&at, &value) && !isalnum((unsigned char)*at) && *at != GARBLED;
    gather(parser, ORIGIN_HEX, label, value, intact);
    if (!intact) {
        parser_damage(parser, "%s needs a hex number of at most 64 bits", decode_labels[label.unit][label.line]);
    }
}
