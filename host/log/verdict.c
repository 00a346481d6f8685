/* A verdict line is believed only if the rest of its boot bears it out. */
#include "host/log/parser.h"

#include "lib/base/text.h"

static void check_results(struct parser *parser)
{
    const struct boot *boot = parser->boot;
    uint64_t skips = 0;
    foreach (step, step, boot->steps) {
        if (step->has_result ? step->verdict > boot->verdict : boot->verdict == VERDICT_PASS) {
            parser_damage(parser, "the verdict is better than the result of `%s`, %s", step->name, step_word(step));
        }
        foreach (check, check, step->checks) {
            skips += check->mark == MARK_SKIP;
        }
    }
    if (boot->verdict == VERDICT_PASS && !boot->steps.first) {
        parser_damage(parser, "the verdict follows no command");
    }
    if (skips != boot->skips && !boot->damaged && !parser->faulted) {
        parser_damage(parser, "the verdict counts %lu skips, and the log has %lu", boot->skips, skips);
    }
}

static bool looked_at_the_board(const struct boot *boot)
{
    foreach (step, step, boot->steps) {
        if (!text_equal(step->name, "help") && !text_equal(step->name, "list")) {
            return true;
        }
    }
    return false;
}

static void check_identity(struct parser *parser)
{
    static const char *const required[] = {"vendor", "cpu", "machine", "caps"};
    for (size_t i = 0; i < COUNT_OF(required); i++) {
        if (!parser->boot->damaged && !*facts_find(&parser->boot->identity, required[i])) {
            parser_damage(parser, "the `%s:` line of this run is missing", required[i]);
        }
    }
}

/* If either line says so, the run counts as virtual. */
static void check_label(struct parser *parser, const char *label)
{
    struct boot *boot = parser->boot;
    bool was_virtual = machine_is_virtual(boot->machine);
    if (*boot->machine && (was_virtual ? !text_starts_with(label, boot->machine) : machine_is_virtual(label))) {
        parser_damage(parser, "the verdict line and the `machine:` line disagree");
    }
    if (!was_virtual && machine_is_virtual(label)) {
        boot->machine = pool_copy(&parser->source->pool, label);
    }
}

void verdict_cross_check(struct parser *parser, const char *label)
{
    if (!parser->has_format) {
        parser_damage(parser, "the `format:` line of this run is missing");
    }
    if (looked_at_the_board(parser->boot)) {
        check_identity(parser);
    }
    check_label(parser, label);
    check_results(parser);
}

/* The worst command's cause is printed again before the verdict, straight after the last command's own, if any. */
void verdict_take_causes(struct parser *parser)
{
    struct boot *boot = parser->boot;
    struct pool *pool = &parser->source->pool;
    size_t length = strlen(parser->cause);
    size_t own_length = 0;
    foreach (step, step, boot->steps) {
        size_t tail = strlen(step->cause);
        if (!own_length && tail && tail < length && text_equal(parser->cause + length - tail, step->cause)) {
            own_length = length - tail - 1;
        }
    }
    size_t half = length / 2;
    if (length && parser->cause[half] == ' ' && strncmp(parser->cause, parser->cause + half + 1, half) == 0) {
        own_length = half;
    }
    boot->cause = pool_copy(pool, parser->cause + (own_length ? own_length + 1 : 0));
    if (parser->step && own_length) {
        parser->cause[own_length] = '\0';
        parser->step->cause = pool_copy(pool, parser->cause);
    } else if (boot->steps.first && boot->steps.first == boot->steps.last) {
        boot->steps.first->cause = boot->cause;
    }
}
