#include "lib/commands/commands.h"

#include "lib/base/random.h"
#include "lib/checks/checks.h"
#include "lib/cli/cpu_list.h"
#include "lib/cli/help.h"
#include "lib/commands/bench.h"
#include "lib/commands/check.h"
#include "lib/commands/exercise/exercise.h"
#include "lib/commands/info.h"
#include "lib/commands/record/record.h"
#include "lib/commands/record/summary.h"
#include "lib/commands/secure_boot.h"

static void run_list(struct invocation *run)
{
    suite_list(run->out);
    workload_list(run->out);
    event_list(run->out);
}

static void run_help(struct invocation *run)
{
    help_print(run->out);
}

enum need {
    NEEDS_NOTHING,
    NEEDS_MACHINE,
    NEEDS_IBS
};

static const struct {
    void (*run)(struct invocation *run);
    enum need need;
} handlers[COMMAND_COUNT] = {
    [COMMAND_DEFAULT] = {NULL, NEEDS_MACHINE},      [COMMAND_INFO] = {info_run, NEEDS_MACHINE},
    [COMMAND_RECORD] = {record_run, NEEDS_IBS},     [COMMAND_CHECK] = {check_run, NEEDS_IBS},
    [COMMAND_EXERCISE] = {exercise_run, NEEDS_IBS}, [COMMAND_BENCH] = {bench_run, NEEDS_IBS},
    [COMMAND_MSR] = {msr_run, NEEDS_MACHINE},       [COMMAND_LIST] = {run_list, NEEDS_NOTHING},
    [COMMAND_HELP] = {run_help, NEEDS_NOTHING},
};

bool commands_need_machine(const struct script *script)
{
    bool needed = false;
    for (size_t i = 0; i < script->count; i++) {
        needed |= handlers[script->commands[i].kind].need != NEEDS_NOTHING;
    }
    return needed;
}

bool commands_want_screen(const struct script *script, bool from_shell)
{
    bool wanted = !from_shell;
    for (size_t i = 0; i < script->count; i++) {
        enum command_kind kind = script->commands[i].kind;
        wanted |= kind == COMMAND_DEFAULT || kind == COMMAND_CHECK || kind == COMMAND_EXERCISE;
    }
    enum command_kind last = script->count ? script->commands[script->count - 1].kind : COMMAND_DEFAULT;
    return wanted && last != COMMAND_HELP && last != COMMAND_LIST && last != COMMAND_MSR;
}

static void check_requirements(struct invocation *run)
{
    uint32_t missing = run->command->require & ~run->machine->ibs.caps;
    if (missing) {
        char names[CAPS_TEXT_SIZE];
        outcome_set(&run->outcome, VERDICT_FAIL, "--require: this CPU lacks %s", caps_format(missing, names));
    }
}

static void run_with_registers(struct session *session, struct invocation *run, enum command_kind kind)
{
    bool writes = msr_accesses_write(&run->command->registers);
    bool samples = handlers[kind].need == NEEDS_IBS;
    session->registers_stay |= writes && kind == COMMAND_MSR;
    session->changed_registers |= samples && (writes || session->registers_stay);
    struct cpu_set cpus = record_cpus(&run->command->record, run->cpus, &run->machine->board);
    if (!samples || !writes || msr_set(&session->set_registers, run, &cpus)) {
        handlers[kind].run(run);
    }
    msr_put_back(&session->set_registers, &run->outcome);
}

static void run_on_machine(struct session *session, struct invocation *run, enum command_kind kind)
{
    const struct command *command = run->command;
    if (!secure_boot_allows(run->machine, command, &run->outcome)) {
        return;
    }
    if (kind == command->kind || kind == COMMAND_INFO) {
        check_requirements(run);
    }
    bool has_ibs = kind == COMMAND_MSR || identity_has_ibs(run->identity, &run->machine->ibs, &run->outcome);
    if (!has_ibs && handlers[kind].need == NEEDS_IBS) {
        return;
    }
    run->cpus = command_cpus(command, kind, &run->machine->board);
    bool traced = command->trace && session->set_trace;
    if (!traced || session->set_trace(true, &run->outcome)) {
        run_with_registers(session, run, kind);
    }
    if (traced) {
        session->set_trace(false, &run->outcome);
    }
}

/* One command, or one of the three that the default run consists of. */
static struct invocation run_one(struct session *session, const struct command *command, enum command_kind kind)
{
    struct invocation run = {
        .machine = session->machine,
        .identity = session->identity,
        .command = command,
        .overview = &session->overview,
        .out = session->out,
    };
    out_wrapped(run.out, "command: ", kind == command->kind ? command->text : command_name(kind));
    if (command->random_seed && kind != COMMAND_INFO) {
        out_printf(run.out, "seed: %lu\n", command->seed);
    }
    if (handlers[kind].need == NEEDS_NOTHING) {
        handlers[kind].run(&run);
    } else {
        unsigned failures = session->overview.failure_count;
        session->ran = true;
        run_on_machine(session, &run, kind);
        if (run.outcome.verdict == VERDICT_FAIL && kind != COMMAND_CHECK &&
            session->overview.failure_count == failures) {
            overview_add_failure(run.overview, command_name(kind), &(struct cpu_set){0});
        }
    }
    out_printf(run.out, "result: %s %s%s%s\n", command_name(kind), verdict_name(run.outcome.verdict),
               *run.detail ? " " : "", run.detail);
    outcome_merge(&session->outcome, &run.outcome);
    return run;
}

static void print_summary(const struct invocation *record, const struct invocation *check)
{
    const struct ibs_cpu *cpu = &record->machine->ibs;
    out_printf(record->out, "summary: %s, caps 0x%x: %lu streaming stores, %s\n", generation_name(cpu->generation),
               cpu->caps, record->streaming_stores, streaming_told_by(cpu));
    out_printf(record->out, "summary: record %s, check %s\n", verdict_name(record->outcome.verdict),
               verdict_name(check->outcome.verdict));
}

static void print_cause(const struct invocation *run)
{
    out_wrapped(run->out, "cause: ", run->outcome.cause);
}

static void run_default(struct session *session, const struct command *command)
{
    struct invocation info = run_one(session, command, COMMAND_INFO);
    if (!session->machine->ibs.caps || !secure_boot_allows(session->machine, command, &info.outcome)) {
        return;
    }
    print_cause(&info);
    struct invocation record = run_one(session, command, COMMAND_RECORD);
    print_cause(&record);
    bool stops = command->stop_on_fail && session->outcome.verdict == VERDICT_FAIL;
    if (!stops && still_wanted(session->machine, &session->outcome)) {
        struct invocation check = run_one(session, command, COMMAND_CHECK);
        print_summary(&record, &check);
    }
}

static bool cpus_exist(const struct script *script, struct session *session)
{
    const struct board *board = &session->machine->board;
    struct bad_lines bad = {.out = session->out};
    bool exist = true;
    for (const struct command *command = script->commands; command < script->commands + script->count; command++) {
        struct outcome fit = {0};
        if (!cpu_list_on_board(command->cpus, "-C", board, &fit) ||
            !cpu_list_on_board(command->record.load, "--load", board, &fit)) {
            exist =
                bad_lines_add(&bad, command->line ? "ibsprobe.cfg" : NULL, command->line, fit.cause, &session->outcome);
        }
    }
    return exist;
}

/* The time since reset differs from boot to boot. 32 bits are enough, and are easier to type again. */
static uint64_t draw_seed(const struct machine *machine)
{
    uint64_t state = machine->ticks();
    return (uint32_t)random_next(&state);
}

void commands_run(const struct script *script, struct session *session)
{
    if (!cpus_exist(script, session)) {
        return;
    }
    for (size_t i = 0; i < script->count; i++) {
        struct command command = script->commands[i];
        if (handlers[command.kind].need != NEEDS_NOTHING && !still_wanted(session->machine, &session->outcome)) {
            return;
        }
        if (command.random_seed) {
            command.seed = draw_seed(session->machine);
        }
        if (command.kind == COMMAND_DEFAULT) {
            run_default(session, &command);
            continue;
        }
        struct invocation run = run_one(session, &command, command.kind);
        /* A single command's cause comes with the verdict. */
        if (script->count > 1) {
            print_cause(&run);
        }
    }
}

void commands_recover(struct session *session)
{
    msr_put_back(&session->set_registers, &session->outcome);
}
