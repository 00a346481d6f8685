#include "lib/commands/check.h"

#include "lib/checks/checks.h"

void check_run(struct invocation *run)
{
    const struct command *command = run->command;
    const struct check_options *check = &command->check;
    char msr_options[CAUSE_SIZE] = "";
    msr_options_append(&command->registers, msr_options, sizeof msr_options);
    struct suite_options options = {
        .only = check->only,
        .skip = check->skip,
        .waive = check->waive,
        .repeat = check->repeat,
        .seconds = command->seconds,
        .strict = check->strict,
        .no_skips = check->no_skips,
        .stop_on_fail = command->stop_on_fail,
        .seed = command->seed,
        .cpus = run->cpus,
        .cpu_list = command->cpus,
        .msr_options = msr_options,
        .one_at_a_time = command->one_at_a_time,
        .brief = command->kind == COMMAND_DEFAULT,
    };
    struct suite_totals totals = suite_run(run->machine, &options, run->overview, run->out, &run->outcome);
    text_format(run->detail, sizeof run->detail, "%u passed, %u failed, %u skipped", totals.passed + totals.warned,
                totals.failed, totals.skipped);
    if (totals.waived) {
        text_append(run->detail, sizeof run->detail, ", %u waived", totals.waived);
    }
}
