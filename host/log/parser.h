/* The state of a log being read, shared by the parts that each know one kind of line. */
#pragma once

#include "host/io/scan.h"
#include "host/log/lines.h"
#include "host/source.h"

#define BEGIN_TEXT     "ibsprobe: begin "
#define VERDICT_TEXT   "ibsprobe: verdict "
#define RAW_RECORD_MAX 2048 /* digits; the longest head has about 1,500 */

/* How a line that can vouch for itself stands. */
enum wholeness {
    LINE_WHOLE,
    LINE_PARTIAL, /* right so far: a terminal may have wrapped it */
    LINE_WRONG,
};

struct ktap_state {
    bool begun, has_plan, bailed_out;
    uint64_t planned, last_number;
    struct check *open; /* whose result has not come yet */
};

struct text_state {
    struct record record; /* being gathered, if it has any register */
    bool spoiled;
    uint64_t first_line;
    bool offender_follows;
    uint64_t listed_count; /* in this step */
    char where[WORD_SIZE];
    bool told_assumption, told_invalid;
};

struct raw_state {
    bool seen, open, lost_lines;
    uint64_t next_number, sample_count;
    uint64_t damaged_lines; /* since the last whole one */
    char kind;              /* of the record being gathered, or 0 */
    size_t length;
    char digits[RAW_RECORD_MAX + 1];
};

struct parser {
    struct source *source;
    uint64_t line_number;
    unsigned boot_count;
    bool skipping;     /* a boot that was not asked for */
    struct boot *boot; /* NULL between boots */
    struct step *step; /* the latest of this boot, or NULL */
    bool has_format, faulted;
    const char *command_gap;
    char cause[FACTS_TEXT_SIZE];    /* the `cause:` lines since the last command began */
    const char *key, *previous_key; /* of this line and the one before, where they may be one wrapped value */

    struct recording recording; /* of this step */
    char command[RECORDING_COMMAND_MAX + 1];
    unsigned recording_count;
    bool recording_counted;

    struct ktap_state ktap;
    struct text_state text;
    struct raw_state raw;
};

/* parser.c: boots, commands and verdicts. `text` is one whole line of the probe's, with no blanks around it. */
void parser_take(struct parser *parser, const char *text);
void parser_end(struct parser *parser);
void parser_damage(struct parser *parser, const char *format, ...) PRINTF_LIKE(2, 3);
void parser_deliver(struct parser *parser, struct record *record);

/* Begins a command, as damage, if its own line was lost. */
void parser_need_step(struct parser *parser, const char *name);

/* landmarks.c */
bool line_is_ours(const char *text);
bool line_is_landmark(const char *text);
bool line_is_begin(const char *text);
bool line_is_verdict(const char *text);
bool scan_verdict(const char **at, enum verdict *verdict);

/* Returns what follows the counts, or NULL if `text` is not a whole verdict line. */
const char *scan_verdict_line(const char *text, enum verdict *verdict, uint64_t *skips, uint64_t *warnings);

/* Where in `text` a boot begins, or something stands that only the probe prints; NULL if nowhere. */
const char *line_find_landmark(const char *text);

/* verdict.c. `label` is what follows the counts on the verdict line. */
void verdict_cross_check(struct parser *parser, const char *label);
void verdict_take_causes(struct parser *parser);

/* keys.c: the `key: value` lines. */
bool keys_knows(const char *text);
void keys_take(struct parser *parser, const char *text);
void keys_describe_recording(struct parser *parser);
bool keys_scan_signature(const char *value, uint32_t *signature);

/* ktap.c */
bool ktap_knows(const char *text);
void ktap_take(struct parser *parser, const char *text);
struct facts *ktap_diagnostics(struct parser *parser); /* of the check whose result comes next */
void ktap_end(struct parser *parser);

/* perf_lines.c */
bool perf_lines_knows(const char *text);
enum wholeness perf_lines_judge(const struct parser *parser, const char *text);
bool perf_lines_announce(struct parser *parser, const char *value);
void perf_lines_take(struct parser *parser, const char *text);
void perf_lines_take_loose(struct parser *parser, const char *text);
void perf_lines_end(struct parser *parser);
void perf_lines_check_count(struct parser *parser);

/* raw_lines.c */
bool raw_lines_is_whole(const char *text);
bool raw_lines_expected(const struct parser *parser); /* then the records in perf's text are copies */
void raw_lines_take(struct parser *parser, const char *text);
void raw_lines_end(struct parser *parser);
