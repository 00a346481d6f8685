/* The frame of a log: where a boot and a command begin and end, and whether their verdicts agree. */
#include "host/log/parser.h"

#include "host/io/scan.h"
#include "lib/base/text.h"
#include "lib/cli/command.h"
#include "lib/format/raw_writer.h"

#include <ctype.h>

void parser_damage(struct parser *parser, const char *format, ...)
{
    char text[CAUSE_SIZE];
    text_format(text, sizeof text, "line %lu: ", parser->line_number);
    va_list arguments;
    va_start(arguments, format);
    text_vappend(text, sizeof text, format, arguments);
    va_end(arguments);
    bool shown = source_problem(parser->source, text);
    if (parser->boot && (shown || !parser->boot->damaged)) {
        facts_add(&parser->source->pool, &parser->boot->problems, "problem", text);
        parser->boot->damaged = true;
    }
}

void parser_deliver(struct parser *parser, struct record *record)
{
    if (record->origin != ORIGIN_FAILURE && !parser->recording_counted) {
        parser->recording_counted = true;
        parser->recording_count++;
    }
    record->recording = &parser->recording;
    record->recording_number = parser->recording_count;
    record->boot = parser->boot ? parser->boot->number : 0;
    record->machine = parser->boot ? parser->boot->machine : "";
    source_deliver(parser->source, record);
}

/* Until raw lines say more, a recording is known by the identity block and its `event:` lines. */
static void begin_step(struct parser *parser, const char *command)
{
    struct pool *pool = &parser->source->pool;
    char name[WORD_SIZE] = "";
    if (parser->step) {
        parser->step->cause = pool_copy(pool, parser->cause);
    }
    *parser->cause = '\0';
    struct step *step = parser->step = pool_take(pool, sizeof *step);
    step->command = pool_copy(pool, command);
    scan_word(&command, name, sizeof name);
    step->name = pool_copy(pool, name);
    step->detail = step->cause = "";
    LIST_ADD(parser->boot->steps, step);
    keys_describe_recording(parser);
    parser->recording_counted = false;
    parser->text.listed_count = 0;
}

static void end_step(struct parser *parser)
{
    perf_lines_check_count(parser);
    raw_lines_end(parser);
    ktap_end(parser);
}

static bool step_is_open(const struct parser *parser)
{
    return parser->step && !parser->step->has_result;
}

/* A fault in the probe goes straight to the verdict. */
static void expect_no_open_step(struct parser *parser)
{
    if (step_is_open(parser)) {
        end_step(parser);
        if (!parser->faulted) {
            parser_damage(parser, "the result of `%s` is missing", parser->step->name);
        }
    }
}

static void take_command(struct parser *parser, const char *command)
{
    if (step_is_open(parser) && text_equal(parser->previous_key, "command")) {
        char whole[FACTS_TEXT_SIZE];
        text_format(whole, sizeof whole, "%s%s%s", parser->step->command, parser->command_gap, command);
        parser->step->command = pool_copy(&parser->source->pool, whole);
        keys_describe_recording(parser);
    } else {
        expect_no_open_step(parser);
        begin_step(parser, command);
    }
    parser->command_gap = wrap_gap(strlen("command: "), command);
}

void parser_need_step(struct parser *parser, const char *name)
{
    if (!step_is_open(parser)) {
        parser_damage(parser, "the `command: %s` line before this one is missing", name);
        begin_step(parser, name);
    }
}

static void take_result(struct parser *parser, const char *text)
{
    char name[WORD_SIZE];
    enum verdict verdict;
    if (!scan_word(&text, name, sizeof name) || !scan_verdict(&text, &verdict)) {
        parser_damage(parser, "a result line is damaged");
        return;
    }
    parser_need_step(parser, name);
    struct step *step = parser->step;
    /* Options may come before the name, and --help turns any command into `help`. */
    if (step_has_word(step, name) || text_equal(name, command_name(COMMAND_HELP))) {
        step->name = pool_copy(&parser->source->pool, name);
    } else {
        parser_damage(parser, "a result of `%s` ends the command `%s`", name, step->name);
    }
    step->has_result = true;
    step->verdict = verdict;
    step->detail = pool_copy(&parser->source->pool, skip_blanks(text));
    end_step(parser);
}

static void cut_off(struct parser *parser)
{
    const struct check *running = parser->ktap.open;
    char place[CAUSE_SIZE] = "";
    if (!parser->boot) {
        return;
    }
    if (running && *running->id && running->ranges.last) {
        text_format(place, sizeof place, ", during %s on cpu %u", running->id, running->ranges.last->last);
    }
    parser_damage(parser, "the run that began on line %lu is cut off before its verdict%s", parser->boot->first_line,
                  place);
    parser->boot = NULL;
}

static void begin_boot(struct parser *parser, const char *version)
{
    struct source *source = parser->source;
    cut_off(parser);
    *parser = (struct parser){
        .source = source,
        .line_number = parser->line_number,
        .boot_count = parser->boot_count + 1,
        .recording_count = parser->recording_count,
        .key = "",
    };
    parser->skipping = source->hints.boot && source->hints.boot != parser->boot_count;
    if (!parser->skipping) {
        struct boot *boot = parser->boot = pool_take(&source->pool, sizeof *boot);
        *boot = (struct boot){.number = parser->boot_count, .first_line = parser->line_number, .machine = ""};
        boot->cause = "";
        boot->version = pool_copy(&source->pool, version);
        LIST_ADD(source->boots, boot);
        keys_describe_recording(parser);
    }
}

static void take_verdict(struct parser *parser, const char *text)
{
    struct boot *boot = parser->boot;
    const char *label = scan_verdict_line(text, &boot->verdict, &boot->skips, &boot->warnings);
    if (label) {
        expect_no_open_step(parser);
        verdict_cross_check(parser, label);
        verdict_take_causes(parser);
        boot->has_verdict = true;
        parser->boot = NULL;
    } else {
        parser_damage(parser, "the verdict line is damaged");
    }
}

static void take_within_boot(struct parser *parser, const char *text)
{
    const char *rest = text;
    parser->previous_key = parser->key;
    parser->key = "";
    if (text_starts_with(text, VERDICT_TEXT)) {
        take_verdict(parser, text);
    } else if (scan_text(&rest, "command: ")) {
        take_command(parser, rest);
        parser->key = "command";
    } else if (scan_text(&rest, "result: ")) {
        take_result(parser, rest);
    } else if (text_starts_with(text, RAW_PREFIX)) {
        raw_lines_take(parser, text);
    } else if (perf_lines_knows(text)) {
        perf_lines_take(parser, text);
    } else if (ktap_knows(text)) {
        ktap_take(parser, text);
    } else {
        keys_take(parser, text);
    }
}

/* Noise may have hit the key too, so any line shaped like the probe's counts. */
static bool is_garbled(const char *text)
{
    const char *colon = strstr(text, ": ");
    bool has_key =
        colon && !isupper((unsigned char)*text) && *text != '[' && strcspn(text, " ") > (size_t)(colon - text);
    return strchr(text, GARBLED) && (has_key || line_is_ours(text));
}

void parser_take(struct parser *parser, const char *text)
{
    if (line_is_begin(text)) {
        perf_lines_end(parser);
        begin_boot(parser, skip_blanks(text + strlen(BEGIN_TEXT)));
        return;
    }
    if (!parser->boot && !parser->skipping && line_is_landmark(text)) {
        perf_lines_end(parser);
        begin_boot(parser, "unknown");
        parser->has_format = true;
        if (parser->boot) {
            parser_damage(parser, "the beginning of this run is missing");
        }
    }
    if (parser->skipping) {
        parser->skipping = !line_is_verdict(text);
    } else if (!parser->boot) {
        if (parser->source->take) {
            perf_lines_take_loose(parser, text);
        }
    } else if (is_garbled(text)) {
        parser_damage(parser, "the line holds bytes that the probe does not print");
    } else if (line_is_ours(text)) {
        if (!perf_lines_knows(text)) {
            perf_lines_end(parser);
        }
        take_within_boot(parser, text);
    }
}

void parser_end(struct parser *parser)
{
    perf_lines_end(parser);
    cut_off(parser);
}
