/* The `raw:` lines that lib/format/raw_writer.c prints. */
#include "host/io/scan.h"
#include "host/log/parser.h"
#include "lib/base/text.h"
#include "lib/format/crc32.h"
#include "lib/format/perf_layout.h"
#include "lib/format/raw_writer.h"

#define NUMBER_BITS 64

struct raw_line {
    uint64_t number;
    char kind;
    char digits[LINE_COLUMNS];
};

/* The numbers of one record. After a bad one, all read as 0. */
struct numbers {
    const char *at;
    bool bad;
};

/* The checksum is of the line as it was printed, whatever has since happened to its blanks. */
static bool scan_raw_line(const char *text, struct raw_line *line)
{
    char kind[sizeof "h"];
    uint64_t checksum;
    if (!scan_text(&text, RAW_PREFIX) || !scan_decimal(&text, &line->number) || !scan_word(&text, kind, sizeof kind) ||
        !scan_word(&text, line->digits, sizeof line->digits) || !scan_text(&text, " ") ||
        strcspn(text, " \t") != RAW_CHECKSUM_DIGITS || !scan_hex(&text, &checksum) || *skip_blanks(text)) {
        return false;
    }
    line->kind = *kind;
    char printed[2 * LINE_COLUMNS];
    size_t length = text_format(printed, sizeof printed, RAW_PREFIX "%lu %s %s", line->number, kind, line->digits);
    return crc32_add(0, printed, length) == checksum;
}

bool raw_lines_is_whole(const char *text)
{
    struct raw_line line;
    return scan_raw_line(text, &line);
}

bool raw_lines_expected(const struct parser *parser)
{
    return parser->raw.seen || (parser->step && step_has_word(parser->step, "--raw"));
}

static uint64_t next_number(struct numbers *numbers)
{
    static const char digits[] = RAW_DIGITS;
    uint64_t value = 0;
    for (unsigned shift = 0; !numbers->bad && shift < NUMBER_BITS; shift += RAW_DIGIT_BITS) {
        const char *found = memchr(digits, *numbers->at, sizeof digits - 1);
        if (!found) {
            break;
        }
        uint64_t digit = (uint64_t)(found - digits);
        numbers->at++;
        value |= digit % RAW_DIGIT_MORE << shift;
        if (digit < RAW_DIGIT_MORE) {
            return value;
        }
    }
    numbers->bad = true;
    return 0;
}

static size_t next_bytes(struct numbers *numbers, void *to, size_t size)
{
    uint64_t count = next_number(numbers);
    numbers->bad |= count > size;
    for (size_t i = 0; i < count && !numbers->bad; i++) {
        ((uint8_t *)to)[i] = (uint8_t)next_number(numbers);
    }
    return numbers->bad ? 0 : count;
}

static void next_string(struct numbers *numbers, char *to, size_t size)
{
    char stored[RECORDING_COMMAND_MAX] = "";
    text_copy_clean(to, size, stored, next_bytes(numbers, stored, sizeof stored));
}

static void read_events(struct numbers *numbers, struct recording *recording)
{
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        struct ibs_event *event = &recording->events[unit];
        char spelling[EVENT_TEXT_SIZE];
        uint32_t period = (uint32_t)next_number(numbers);
        next_string(numbers, spelling, sizeof spelling);
        numbers->bad |= period && (!event_parse(spelling, event, &(struct outcome){0}) || event->unit != unit);
        event->period = period;
    }
}

static void read_head(struct parser *parser, struct numbers *numbers)
{
    struct recording recording = {.command = parser->command};
    uint64_t version = next_number(numbers);
    if (version > CAPTURE_FORMAT_VERSION) {
        source_refuse(parser->source, "line %lu: capture format %lu needs a newer ibsreport; this one reads up to %d",
                      parser->line_number, version, CAPTURE_FORMAT_VERSION);
        return;
    }
    uint32_t signature = (uint32_t)next_number(numbers);
    recording.cpu = ibs_cpu_from_caps(signature, (uint32_t)next_number(numbers));
    recording.virtual_machine = next_number(numbers) != 0;
    recording.cpu_count = (unsigned)next_number(numbers);
    recording.ticks_per_second = next_number(numbers);
    recording.image.base = next_number(numbers);
    recording.image.text_start = next_number(numbers);
    recording.image.text_end = next_number(numbers);
    next_bytes(numbers, recording.build_id, sizeof recording.build_id);
    next_string(numbers, recording.vendor, sizeof recording.vendor);
    next_string(numbers, recording.brand, sizeof recording.brand);
    next_string(numbers, recording.hypervisor, sizeof recording.hypervisor);
    next_string(numbers, parser->command, sizeof parser->command);
    read_events(numbers, &recording);
    if (numbers->bad) {
        return;
    }
    parser->recording = recording;
    if (recording.virtual_machine && !machine_is_virtual(parser->boot->machine)) {
        char label[WORD_SIZE];
        text_format(label, sizeof label, VIRTUAL_MACHINE_LABEL " %s", recording.hypervisor);
        parser->boot->machine = pool_copy(&parser->source->pool, label);
    }
}

static void read_sample(struct parser *parser, struct numbers *numbers, enum ibs_unit unit)
{
    struct record record = {.origin = ORIGIN_RAW, .where = "", .unit = unit, .has_cpu = true};
    record.cpu = (unsigned)next_number(numbers);
    record.sample.tsc = next_number(numbers);
    for (size_t i = 0; i < unit_register_count(unit); i++) {
        sample_set_register(&record.sample, i, next_number(numbers));
    }
    raw_fold_addresses(unit, &record.sample);
    record.has_time = parser->recording.ticks_per_second != 0;
    record.known_registers = perf_raw_registers(unit, parser->recording.cpu.caps);
    if (!numbers->bad) {
        parser->raw.sample_count++;
        parser_deliver(parser, &record);
    }
}

/* A later version may add numbers at the end of a record, and other kinds of record. */
static void read_record(struct parser *parser)
{
    struct raw_state *raw = &parser->raw;
    struct numbers numbers = {.at = raw->digits};
    if (raw->kind == RAW_HEAD) {
        read_head(parser, &numbers);
    } else if (raw->kind == RAW_OP || raw->kind == RAW_FETCH) {
        read_sample(parser, &numbers, raw->kind == RAW_OP ? UNIT_OP : UNIT_FETCH);
    } else if (raw->kind == RAW_END) {
        numbers.bad |= next_number(&numbers) != raw->sample_count && !raw->lost_lines;
        raw->open = false;
    }
    if (numbers.bad) {
        parser_damage(parser, "the raw record that ends here makes no sense");
    }
    raw->kind = '\0';
}

static void lose_record(struct raw_state *raw)
{
    raw->kind = '\0';
    raw->lost_lines = true;
}

/* False for a line that has come before. */
static bool follow_numbering(struct parser *parser, const struct raw_line *line)
{
    struct raw_state *raw = &parser->raw;
    if (line->number == 0 && (!raw->open || raw->sample_count)) {
        raw_lines_end(parser);
    }
    raw->seen = raw->open = true;
    if (line->number < raw->next_number) {
        parser_damage(parser, "raw line %lu comes again, or out of order", line->number);
        return false;
    }
    if (line->number > raw->next_number + raw->damaged_lines) {
        parser_damage(parser, "raw lines %lu to %lu are missing", raw->next_number, line->number - 1);
    }
    if (line->number > raw->next_number) {
        lose_record(raw);
    }
    raw->next_number = line->number + 1;
    raw->damaged_lines = 0;
    return true;
}

void raw_lines_take(struct parser *parser, const char *text)
{
    struct raw_state *raw = &parser->raw;
    struct raw_line line;
    if (!scan_raw_line(text, &line)) {
        parser_damage(parser, "a raw line does not match its checksum");
        raw->damaged_lines++;
        return;
    }
    parser_need_step(parser, "record");
    if (!follow_numbering(parser, &line)) {
        return;
    }
    if (line.kind != RAW_CONTINUED) {
        raw->kind = line.kind;
        raw->length = 0;
    }
    raw->length += text_format(raw->digits + raw->length, sizeof raw->digits - raw->length, "%s", line.digits);
    if (raw->kind && strchr(line.digits, RAW_FULL_STOP)) {
        read_record(parser);
    }
}

void raw_lines_end(struct parser *parser)
{
    const struct step *step = parser->step;
    if (parser->raw.open) {
        parser_damage(parser, "the raw lines from %lu on are missing", parser->raw.next_number);
    } else if (!parser->raw.seen && raw_lines_expected(parser) && step->has_result && step->verdict == VERDICT_PASS) {
        parser_damage(parser, "the raw lines that --raw asked for are missing");
    }
    parser->raw = (struct raw_state){0};
}
