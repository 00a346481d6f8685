/* The `raw:` lines that lib/format/raw_writer.c prints. */
#include "host/io/scan.h"
#include "host/records/reading.h"
#include "lib/base/text.h"
#include "lib/format/crc32.h"
#include "lib/format/raw_writer.h"

struct raw_line {
    uint64_t number;
    char kind;
    char digits[LINE_COLUMNS];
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

bool raw_lines_expected(const struct reading *reading)
{
    return reading->raw.seen || (reading->command && command_has_word(reading->command, "--raw"));
}

static void lose_record(struct raw_state *raw)
{
    raw->kind = '\0';
    raw->lost_lines = true;
}

/* False for a line that has come before. */
static bool follow_numbering(struct reading *reading, const struct raw_line *line)
{
    struct raw_state *raw = &reading->raw;
    if (line->number == 0 && (!raw->open || raw->sample_count)) {
        raw_lines_end(reading);
    }
    raw->seen = raw->open = true;
    if (line->number < raw->next_number) {
        reading_damage(reading, "raw line %lu comes again, or out of order", line->number);
        return false;
    }
    if (line->number > raw->next_number + raw->damaged_lines) {
        reading_damage(reading, "raw lines %lu to %lu are missing", raw->next_number, line->number - 1);
    }
    if (line->number > raw->next_number) {
        lose_record(raw);
    }
    raw->next_number = line->number + 1;
    raw->damaged_lines = 0;
    return true;
}

void raw_lines_take(struct reading *reading, const char *text)
{
    struct raw_state *raw = &reading->raw;
    struct raw_line line;
    if (!scan_raw_line(text, &line)) {
        reading_damage(reading, "a raw line does not match its checksum");
        raw->damaged_lines++;
        return;
    }
    if (!follow_numbering(reading, &line)) {
        return;
    }
    if (line.kind != RAW_CONTINUED) {
        raw->kind = line.kind;
        raw->length = 0;
    }
    raw->length += text_format(raw->digits + raw->length, sizeof raw->digits - raw->length, "%s", line.digits);
    if (raw->kind && strchr(line.digits, RAW_FULL_STOP)) {
        raw_record_read(reading);
    }
}

void raw_lines_end(struct reading *reading)
{
    const struct logged_command *command = reading->command;
    if (reading->raw.open) {
        reading_damage(reading, "the raw lines from %lu on are missing", reading->raw.next_number);
    } else if (!reading->raw.seen && raw_lines_expected(reading) && command->has_result &&
               command->verdict == VERDICT_PASS) {
        reading_damage(reading, "the raw lines that --raw asked for are missing");
    }
    reading->raw = (struct raw_state){0};
}
