/* The KTAP lines of `check`. Diagnostics come before their result. */
#include "host/io/scan.h"
#include "host/log/parser.h"
#include "lib/base/text.h"

#include <ctype.h>

bool ktap_knows(const char *text)
{
    scan_text(&text, "not ");
    return (scan_text(&text, "ok ") && isdigit((unsigned char)*text)) || text_starts_with(text, "# ") ||
           text_starts_with(text, "1..") || text_starts_with(text, "KTAP version ") ||
           text_starts_with(text, "Bail out!");
}

static struct check *open_check(struct parser *parser)
{
    if (!parser->ktap.open) {
        struct check *check = parser->ktap.open = pool_take(&parser->source->pool, sizeof *check);
        *check = (struct check){.id = "", .mark = MARK_UNFINISHED, .remark = ""};
    }
    return parser->ktap.open;
}

/* A check enters its step's list as soon as it has a name, so that a hang shows where it was. */
static struct check *name_check(struct parser *parser, const char *id)
{
    if (parser->ktap.open && *parser->ktap.open->id && !text_equal(parser->ktap.open->id, id)) {
        parser_damage(parser, "%s began, and this line is about %s", parser->ktap.open->id, id);
        parser->ktap.open = NULL;
    }
    struct check *check = open_check(parser);
    if (!*check->id) {
        check->id = pool_copy(&parser->source->pool, id);
        LIST_ADD(parser->step->checks, check);
    }
    return check;
}

static bool scan_id(const char **at, char id[WORD_SIZE])
{
    return scan_word(at, id, WORD_SIZE) && strchr(id, '.') && !strpbrk(id, ":#");
}

static void add_range(struct parser *parser, unsigned first, unsigned last, enum mark mark)
{
    struct check *check = open_check(parser);
    struct cpu_range *range = check->ranges.last;
    if (range && range->mark == mark && first >= range->first && first <= range->last + 1) {
        range->last = (unsigned)max_u64(range->last, last);
        return;
    }
    range = pool_take(&parser->source->pool, sizeof *range);
    *range = (struct cpu_range){.first = first, .last = last, .mark = mark};
    LIST_ADD(check->ranges, range);
}

/* A list such as 0-4,6. */
static bool take_cpus(struct parser *parser, const char *list, enum mark mark)
{
    do {
        uint64_t first, last;
        if (!scan_decimal(&list, &first)) {
            return false;
        }
        last = first;
        if ((scan_text(&list, "-") && !scan_decimal(&list, &last)) || last < first || last >= CPUS_MAX) {
            return false;
        }
        add_range(parser, (unsigned)first, (unsigned)last, mark);
    } while (scan_text(&list, ",") && *list);
    return !*list;
}

static bool take_cpu_group(struct parser *parser, const char *value)
{
    char list[WORD_SIZE];
    if (scan_word(&value, list, sizeof list)) {
        for (enum mark mark = MARK_SKIP; mark < MARK_COUNT; mark++) {
            if (text_equal(skip_blanks(value), mark_name(mark))) {
                return take_cpus(parser, list, mark);
            }
        }
    }
    return false;
}

static bool take_diagnostic(struct parser *parser, const char *text)
{
    struct pool *pool = &parser->source->pool;
    char word[WORD_SIZE];
    const char *rest = text;
    if (scan_id(&rest, word) && scan_text(&rest, " cpu ")) {
        name_check(parser, word);
        return take_cpus(parser, rest, MARK_NONE);
    }
    if (!scan_word(&text, word, sizeof word) || word[strlen(word) - 1] != ':' || text_equal(word, "heartbeat:")) {
        return true;
    }
    word[strlen(word) - 1] = '\0';
    facts_add(pool, &open_check(parser)->facts, pool_copy(pool, word), skip_blanks(text));
    return !text_equal(word, "cpus") || take_cpu_group(parser, text);
}

struct facts *ktap_diagnostics(struct parser *parser)
{
    return &open_check(parser)->facts;
}

/* MARK_NONE for a pairing that the probe does not print. */
static enum mark scan_directive(const char **at, bool ok)
{
    static const struct {
        const char *text;
        enum mark if_ok, if_not_ok;
    } directives[] = {
        {" # SKIP", MARK_SKIP, MARK_NONE},
        {" # WARN", MARK_WARN, MARK_NONE},
        {" # TODO", MARK_PASS, MARK_WAIVED},
        {" # ERROR", MARK_NONE, MARK_ERROR},
    };
    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        if (scan_text(at, directives[i].text)) {
            return ok ? directives[i].if_ok : directives[i].if_not_ok;
        }
    }
    if (!ok) {
        return MARK_FAIL;
    }
    return **at ? MARK_NONE : MARK_PASS;
}

static bool take_result(struct parser *parser, const char *text)
{
    struct ktap_state *ktap = &parser->ktap;
    bool ok = !scan_text(&text, "not ");
    char id[WORD_SIZE];
    uint64_t number;
    if (!scan_text(&text, "ok ") || !scan_decimal(&text, &number) || !scan_id(&text, id)) {
        return false;
    }
    enum mark mark = scan_directive(&text, ok);
    if (mark == MARK_NONE) {
        return false;
    }
    if (number != ktap->last_number + 1) {
        parser_damage(parser, "result %lu follows result %lu", number, ktap->last_number);
    }
    struct check *check = name_check(parser, id);
    check->mark = mark;
    check->remark = pool_copy(&parser->source->pool, skip_blanks(text));
    ktap->last_number = number;
    ktap->open = NULL;
    foreach (cpu_range, range, check->ranges) {
        if (ok && range->mark >= MARK_ERROR) {
            return false;
        }
    }
    return true;
}

static bool take_by_kind(struct parser *parser, const char *text)
{
    struct ktap_state *ktap = &parser->ktap;
    if (scan_text(&text, "# ")) {
        return take_diagnostic(parser, text);
    }
    if (scan_text(&text, "1..")) {
        ktap->has_plan = !ktap->has_plan && scan_decimal(&text, &ktap->planned) && !*text;
        return ktap->has_plan;
    }
    if (scan_text(&text, "Bail out!")) {
        ktap->bailed_out = true;
        return true;
    }
    return text_starts_with(text, "KTAP") || take_result(parser, text);
}

void ktap_take(struct parser *parser, const char *text)
{
    if (*text == '#' && !parser->ktap.begun) {
        return;
    }
    parser_need_step(parser, "check");
    parser->ktap.begun = true;
    if (!take_by_kind(parser, text)) {
        parser_damage(parser, "a KTAP line is damaged");
    }
}

static enum verdict least_verdict(const struct step *step, bool bailed_out)
{
    enum verdict least = bailed_out ? VERDICT_ERROR : VERDICT_PASS;
    foreach (check, check, step->checks) {
        if (check->mark == MARK_FAIL) {
            return VERDICT_FAIL;
        }
        least = check->mark == MARK_ERROR ? VERDICT_ERROR : least;
    }
    return least;
}

void ktap_end(struct parser *parser)
{
    const struct ktap_state *ktap = &parser->ktap;
    const struct step *step = parser->step;
    bool expected = ktap->begun || (text_equal(step->name, "check") && step->verdict == VERDICT_PASS);
    if (expected && step->has_result) {
        if (!ktap->has_plan) {
            parser_damage(parser, "the KTAP plan is missing");
        } else if (ktap->last_number != ktap->planned && !ktap->bailed_out) {
            parser_damage(parser, "%lu checks were planned, and the last is number %lu", ktap->planned,
                          ktap->last_number);
        }
        if (step->verdict < least_verdict(step, ktap->bailed_out)) {
            parser_damage(parser, "the result is better than that of its checks");
        }
    }
    parser->ktap = (struct ktap_state){0};
}
