/* Format 1 has no checksum. What its lines say twice, or count, is all that shows a loss. */
#include "host/log/parser.h"
#include "lib/base/text.h"

void format1_check_command(struct log_parser *parser)
{
    struct reading *at = &parser->at;
    const struct ktap_state *ktap = &parser->ktap;
    const struct logged_command *command = at->command;
    enum verdict least = ktap->bailed_out ? VERDICT_ERROR : VERDICT_PASS;
    foreach (check_result, check, command->checks) {
        least = check->mark == MARK_FAIL ? VERDICT_FAIL : check->mark == MARK_ERROR && !least ? VERDICT_ERROR : least;
    }
    perf_lines_check_count(at);
    if (!command->has_result) {
        if (!parser->faulted) {
            reading_damage(at, "the result of `%s` is missing", command->name);
        }
    } else if (!command_has_word(command, command->name) && !text_equal(command->name, "help")) {
        reading_damage(at, "a result of `%s` ends the command `%s`", command->name, command->text);
    } else if (!ktap->has_plan && (ktap->begun || (text_equal(command->name, "check") && !command->verdict))) {
        reading_damage(at, "the KTAP plan is missing");
    } else if (ktap->last_number != ktap->planned && !ktap->bailed_out) {
        reading_damage(at, "%lu checks were planned, and the last is number %lu", ktap->planned, ktap->last_number);
    } else if (ktap->unfinished && !ktap->bailed_out) {
        reading_damage(at, "%s began, and has no result", ktap->unfinished->id);
    } else if (command->verdict < least) {
        reading_damage(at, "the result is better than that of its checks");
    }
}

/* If either line says so, the run counts as virtual. */
static void check_label(struct reading *at, const char *label)
{
    bool was_virtual = machine_is_virtual(at->boot->machine);
    if (*at->boot->machine && (was_virtual ? !text_starts_with(label, at->boot->machine) : machine_is_virtual(label))) {
        reading_damage(at, "the verdict line and the `machine:` line disagree");
    }
    if (!was_virtual && machine_is_virtual(label)) {
        at->boot->machine = label;
    }
}

void format1_check_boot(struct log_parser *parser)
{
    static const char *const identity[] = {"vendor", "cpu", "machine", "caps"};
    struct reading *at = &parser->at;
    const struct boot *boot = at->boot;
    uint64_t skips = 0;
    bool looked_at_board = false;
    foreach (logged_command, command, boot->commands) {
        if (command->has_result ? command->verdict > boot->verdict : boot->verdict == VERDICT_PASS) {
            reading_damage(at, "the verdict is better than the result of `%s`, %s", command->name,
                           command_word(command));
        }
        foreach (check_result, check, command->checks) {
            skips += check->mark == MARK_SKIP;
        }
        looked_at_board |= !has_word("help list", command->name);
    }
    check_label(at, parser->verdict_label);
    for (size_t i = 0; looked_at_board && i < COUNT_OF(identity); i++) {
        if (!boot->damaged && !*facts_find(&boot->identity, identity[i])) {
            reading_damage(at, "the `%s:` line of this run is missing", identity[i]);
        }
    }
    if (boot->damaged) {
        return;
    }
    if (!parser->format) {
        reading_damage(at, "the `format:` line of this run is missing");
    } else if (boot->verdict == VERDICT_PASS && !boot->commands.first) {
        reading_damage(at, "the verdict follows no command");
    } else if (skips != boot->skips && !parser->faulted) {
        reading_damage(at, "the verdict counts %lu skips, and the log has %lu", boot->skips, skips);
    }
}
