#include "lib/report/survey.h"

#include "lib/cli/cpu_list.h"
#include "lib/report/cpu_groups.h"

bool still_wanted(const struct machine *machine, struct outcome *outcome)
{
    return !machine->aborted() || outcome_set(outcome, VERDICT_ERROR, "aborted with Esc");
}

static bool survey_one(struct cpu_groups *groups, unsigned cpu, cpu_task *task, void *context, struct outcome *outcome)
{
    char agreed[CAUSE_SIZE] = "";
    struct outcome found = {0};
    task(context, cpu, agreed, &found);

    char text[CAUSE_SIZE];
    const char *detail = found.verdict == VERDICT_PASS ? agreed : found.cause;
    text_format(text, sizeof text, "%s%s%s", verdict_name(found.verdict), *detail ? " " : "", detail);
    cpu_groups_add(groups, cpu, text);

    if (groups->board->cpu_count > 1) {
        outcome_set(outcome, found.verdict, "%s: %s", cpu_describe(groups->board, cpu, text), found.cause);
    }
    outcome_merge(outcome, &found);
    return found.verdict == VERDICT_PASS;
}

struct survey survey_cpus(const struct machine *machine, const char *cpus, cpu_task *task, void *context,
                          const struct out *out, struct outcome *outcome)
{
    const struct board *board = &machine->board;
    struct survey survey = {0};
    for (unsigned cpu = 0; cpu < board->cpu_count; cpu++) {
        survey.asked += cpu_list_has(cpus, board, cpu);
    }
    struct cpu_groups groups = {.board = board, .group_of = machine->allocate(board->cpu_count, "the CPUs", outcome)};
    if (!groups.group_of) {
        return survey;
    }
    for (unsigned cpu = 0; cpu < board->cpu_count; cpu++) {
        if (!cpu_list_has(cpus, board, cpu) || !still_wanted(machine, outcome)) {
            continue;
        }
        /* Firmware waits for ever for a CPU that does not wake, so say first which one it is. */
        if (cpus) {
            out_printf(out, "progress: cpu %u\n", cpu);
        }
        survey.passed += survey_one(&groups, cpu, task, context, outcome);
    }
    if (cpus) {
        cpu_groups_print(&groups, out, "cpus: ");
    }
    machine->release(groups.group_of);
    return survey;
}
