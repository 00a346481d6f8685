#include "efi/commands.h"

#include "arch/trace.h"
#include "efi/capture.h"
#include "efi/console.h"
#include "lib/check/check.h"
#include "lib/cli/cpu_list.h"
#include "lib/cli/help.h"
#include "lib/commands/bench.h"
#include "lib/commands/info.h"
#include "lib/commands/record/summary.h"

#define DETAIL_SIZE 64

/* One command, or one of the three that the default run consists of. */
struct command_run {
    const struct machine *machine;
    const struct identity *identity;
    const struct command *command;
    struct outcome outcome;
    char detail[DETAIL_SIZE]; /* for the result line */
    struct record_totals recorded;
};

static bool needs_machine(enum command_kind kind)
{
    return kind != COMMAND_HELP && kind != COMMAND_LIST;
}

bool commands_need_machine(const struct script *script)
{
    bool needed = false;
    for (size_t i = 0; i < script->count; i++) {
        needed |= needs_machine(script->commands[i].kind);
    }
    return needed;
}

static void note_cpus(struct command_run *step, struct survey survey)
{
    if (survey.asked) {
        text_format(step->detail, DETAIL_SIZE, "%u of %u CPUs", survey.passed, survey.asked);
    }
}

static void run_record(struct command_run *step)
{
    struct command command = *step->command;
    if (command.kind == COMMAND_DEFAULT) {
        command.record.events[UNIT_OP] = record_default_event(&step->machine->ibs, &console);
    }
    if (record_supported(&command.record, &step->machine->ibs, &step->outcome)) {
        step->recorded = capture_record(step->machine, step->identity, &command, &step->outcome);
        note_cpus(step, step->recorded.cpus);
    }
}

static void run_check(struct command_run *step)
{
    struct check_totals totals = check_run(step->machine, step->command, &console, &step->outcome);
    text_format(step->detail, DETAIL_SIZE, "%u passed, %u failed, %u skipped", totals.passed + totals.warned,
                totals.failed, totals.skipped);
    if (totals.waived) {
        text_append(step->detail, DETAIL_SIZE, ", %u waived", totals.waived);
    }
}

static void check_requirements(struct command_run *step)
{
    uint32_t missing = step->command->require & ~step->machine->ibs.caps;
    if (missing) {
        char names[CAPS_TEXT_SIZE];
        outcome_set(&step->outcome, VERDICT_FAIL, "--require: this CPU lacks %s", caps_format(missing, names));
    }
}

static void run_on_machine(struct command_run *step, enum command_kind kind)
{
    if (kind == step->command->kind || kind == COMMAND_INFO) {
        check_requirements(step);
    }
    bool has_ibs = identity_has_ibs(step->identity, &step->machine->ibs, &step->outcome);
    if (kind == COMMAND_INFO) {
        note_cpus(step, info_run(step->machine, step->command, &console, &step->outcome));
    } else if (has_ibs && kind == COMMAND_RECORD) {
        run_record(step);
    } else if (has_ibs && kind == COMMAND_CHECK) {
        run_check(step);
    } else if (has_ibs && kind == COMMAND_BENCH) {
        note_cpus(step, bench_run(step->machine, step->command, &console, &step->outcome));
    }
}

static void run_traced(struct command_run *step, enum command_kind kind)
{
    struct trace_entry *trace = step->machine->allocate(TRACE_ENTRIES_MAX * sizeof *trace, "the trace", &step->outcome);
    if (trace) {
        trace_use(trace);
        run_on_machine(step, kind);
        trace_use(NULL);
        step->machine->release(trace);
    }
}

static void run_step(struct command_run *step, enum command_kind kind, const char *text, struct outcome *outcome)
{
    out_wrapped(&console, "command: ", text);
    if (kind == COMMAND_HELP) {
        help_print(&console);
    } else if (kind == COMMAND_LIST) {
        check_list(&console);
        workload_list(&console);
        event_list(&console);
    } else if (needs_machine(kind)) {
        (step->command->trace ? run_traced : run_on_machine)(step, kind);
    }
    out_printf(&console, "result: %s %s%s%s\n", command_name(kind), verdict_name(step->outcome.verdict),
               *step->detail ? " " : "", step->detail);
    outcome_merge(outcome, &step->outcome);
}

/* The last screen of the default run, for someone who sees no other. */
static void print_recap(const struct command_run *record, const struct command_run *check)
{
    const struct ibs_cpu *cpu = &record->machine->ibs;
    out_printf(&console, "summary: %s, caps 0x%x: %lu streaming stores, %s\n", generation_name(cpu->generation),
               cpu->caps, record->recorded.streaming, streaming_told_by(cpu));
    out_printf(&console, "summary: record %s, check %s\n", verdict_name(record->outcome.verdict),
               verdict_name(check->outcome.verdict));
}

static void print_cause(const struct command_run *step)
{
    out_wrapped(&console, "cause: ", step->outcome.cause);
}

static void run_default(const struct command_run *blank, struct outcome *outcome)
{
    struct command_run info = *blank;
    struct command_run record = *blank;
    struct command_run check = *blank;
    run_step(&info, COMMAND_INFO, "info", outcome);
    if (!blank->machine->ibs.caps) {
        return;
    }
    print_cause(&info);
    run_step(&record, COMMAND_RECORD, "record", outcome);
    print_cause(&record);
    if (still_wanted(blank->machine, outcome)) {
        run_step(&check, COMMAND_CHECK, "check", outcome);
        print_recap(&record, &check);
    }
}

static bool cpus_exist(const struct script *script, const struct board *board, struct outcome *outcome)
{
    for (size_t i = 0; i < script->count; i++) {
        const struct command *command = &script->commands[i];
        struct outcome fit = {0};
        if (command->cpus && !cpu_list_fits(command->cpus, board, &fit)) {
            return command->line
                       ? outcome_set(outcome, fit.verdict, "ibsprobe.cfg line %u: %s", command->line, fit.cause)
                       : outcome_set(outcome, fit.verdict, "%s", fit.cause);
        }
    }
    return true;
}

void commands_run(const struct script *script, const struct machine *machine, const struct identity *identity,
                  struct outcome *outcome)
{
    if (!cpus_exist(script, &machine->board, outcome)) {
        return;
    }
    for (size_t i = 0; i < script->count; i++) {
        const struct command *command = &script->commands[i];
        struct command_run step = {.machine = machine, .identity = identity, .command = command};
        if (needs_machine(command->kind) && !still_wanted(machine, outcome)) {
            return;
        }
        if (command->kind == COMMAND_DEFAULT) {
            run_default(&step, outcome);
            continue;
        }
        run_step(&step, command->kind, command->text, outcome);
        /* A single command's cause comes with the verdict. */
        if (script->count > 1) {
            print_cause(&step);
        }
    }
}
