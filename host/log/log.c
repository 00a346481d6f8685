/* Finds the probe's lines among those of a console, and joins the ones that a terminal wrapped. */
#include "host/log/log.h"

#include "host/io/scan.h"
#include "host/log/parser.h"
#include "host/log/prefix.h"
#include "lib/base/text.h"
#include "lib/format/raw_writer.h"

#include <ctype.h>

#define KEPT_BYTES_MAX   (64 * MIB)
#define PREFIX_SLACK     8  /* how much longer than the example a prefix of another shape may be */
#define TERMINAL_COLUMNS 40 /* of the narrowest */

struct reader {
    struct parser parser;
    struct prefix prefix;
    struct line held;  /* until it is known that the next line does not continue it */
    size_t held_width; /* of its last piece, as saved */
    size_t widest;     /* of this boot's lines as saved, which is the terminal's width if any was wrapped */
};

/* Even of a key that we do not know. */
static bool looks_like_a_key(const char *text)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz");
    return length && text_starts_with(text + length, ": ");
}

static bool is_wrapped_here(const struct reader *reader)
{
    const char *held = reader->held.text;
    uint32_t signature;
    if (text_starts_with(held, RAW_PREFIX)) {
        return !raw_lines_is_whole(held);
    }
    if (text_starts_with(held, "cpu: family")) {
        return !keys_scan_signature(held, &signature);
    }
    if (text_starts_with(held, VERDICT_TEXT) && !line_is_verdict(held)) {
        return true;
    }
    return reader->parser.boot->has_signature && reader->held_width == reader->widest &&
           reader->widest >= TERMINAL_COLUMNS;
}

/* Adds `piece` to the held line if it is the rest of it. */
static bool join(struct reader *reader, const char *piece)
{
    struct line *held = &reader->held;
    size_t length = held->length + strlen(piece);
    if (!held->length || !reader->parser.boot || length >= LINE_SIZE || strstr(piece, BEGIN_TEXT)) {
        return false;
    }
    bool perf_line = perf_lines_knows(held->text);
    if (perf_line
            ? perf_lines_judge(&reader->parser, held->text) != LINE_PARTIAL
            : length > LINE_COLUMNS || line_is_ours(piece) || looks_like_a_key(piece) || !is_wrapped_here(reader)) {
        return false;
    }
    memcpy(held->text + held->length, piece, length - held->length + 1);
    if (perf_line && perf_lines_judge(&reader->parser, held->text) == LINE_WRONG) {
        held->text[held->length] = '\0';
        return false;
    }
    held->length = length;
    return true;
}

static void release(struct reader *reader)
{
    struct line *held = &reader->held;
    while (held->length && isblank((unsigned char)held->text[held->length - 1])) {
        held->text[--held->length] = '\0';
    }
    if (held->length) {
        reader->parser.line_number = held->number;
        parser_take(&reader->parser, held->text);
    }
    held->length = 0;
}

/* For a prefix that changed its shape, such as 59.9s to 1m0.1s. */
static const char *search_after_prefix(const struct reader *reader, const char *text)
{
    size_t limit = *reader->prefix.example ? strlen(reader->prefix.example) + PREFIX_SLACK : 0;
    for (size_t i = 1; i < limit && text[i - 1]; i++) {
        if (!isalnum((unsigned char)text[i - 1]) && line_is_ours(text + i)) {
            return text + i;
        }
    }
    return NULL;
}

/*
 * The prefix is learnt from a boot's first line, and again from `format:`. That one always has a line to itself, while
 * `ibsprobe: begin` may follow whatever the firmware, or a run cut off by a reset, left on its line.
 */
static const char *find_first_lines(const struct parser *parser, const char *line)
{
    const char *begin = strstr(line, BEGIN_TEXT);
    if (!parser->boot || begin) {
        return line_find_landmark(begin ? begin : line);
    }
    return parser->has_format ? NULL : strstr(line, "format: ");
}

/* Where the probe's own text begins. */
static const char *find_text(struct reader *reader, const char *line)
{
    const char *found = find_first_lines(&reader->parser, line);
    if (found) {
        prefix_learn(&reader->prefix, line, (size_t)(found - line));
        reader->widest = 0;
        return found;
    }
    if (!reader->parser.boot) {
        return line;
    }
    const char *rest = prefix_skip(&reader->prefix, line);
    const char *text = skip_blanks(rest);
    if (line_is_ours(text)) {
        return text;
    }
    found = line_find_landmark(line);
    if (!found && rest == line) {
        found = search_after_prefix(reader, line);
    }
    return found ? found : text;
}

static void take_line(struct reader *reader, const struct line *line)
{
    if (!join(reader, prefix_skip(&reader->prefix, line->text))) {
        release(reader);
        const char *text = find_text(reader, line->text);
        reader->held.number = line->number;
        reader->held.length = strlen(text);
        memcpy(reader->held.text, text, reader->held.length + 1);
    }
    reader->held_width = line->length;
    if (line_is_ours(reader->held.text) && !perf_lines_knows(reader->held.text)) {
        reader->widest = max_u64(reader->widest, line->length);
    }
}

void log_read(struct source *source, struct input *input)
{
    struct reader reader = {.parser = {.source = source}};
    struct lines lines;
    struct line line;
    lines_begin(&lines, input);
    while (!source->refused && lines_next(&lines, &line)) {
        take_line(&reader, &line);
        if (source->pool.bytes > KEPT_BYTES_MAX) {
            source_refuse(source, "line %lu: the results so far take over %lu MiB; choose a boot with --boot",
                          line.number, KEPT_BYTES_MAX / MIB);
        }
    }
    if (source->refused) {
        return;
    }
    release(&reader);
    parser_end(&reader.parser);
    if (source->hints.boot > reader.parser.boot_count) {
        source_refuse(source, "has no boot %u; it holds %u", source->hints.boot, reader.parser.boot_count);
    } else if (!source->boots.first && !source->record_count && !source->problem_count) {
        source_refuse(source, "has no `ibsprobe: begin` line%s",
                      source->take ? " and no `label: hex` line, and is not a perf.data" : "");
    }
}
