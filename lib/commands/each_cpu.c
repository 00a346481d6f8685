#include "lib/commands/each_cpu.h"

#include "lib/report/cpu_groups.h"

bool turn_step(struct cpu_turn *turn, void (*body)(const struct cpu_ops *cpu, void *context), void *context)
{
    struct cpu_set alone = {0};
    cpu_set_add(&alone, turn->cpu);
    bool ran = dispatch_step(turn->dispatch, &(struct step){.cpus = &alone, .body = body, .context = context});
    outcome_merge(&turn->outcome, &turn->dispatch->ends[turn->cpu].outcome);
    return ran;
}

static void conclude(struct invocation *run, const struct cpu_turn *turn, struct cpu_groups *groups)
{
    enum verdict verdict = turn->outcome.verdict;
    const char *detail = verdict == VERDICT_PASS ? turn->agreed : turn->outcome.cause;
    char text[CAUSE_SIZE];
    text_format(text, sizeof text, "%s%s%s", verdict_name(verdict), *detail ? " " : "", detail);
    cpu_groups_add(groups, turn->cpu, text);

    if (groups->board->cpu_count > 1) {
        outcome_set(&run->outcome, verdict, "%s: %s", cpu_describe(groups->board, turn->cpu, text), detail);
    }
    outcome_merge(&run->outcome, &turn->outcome);
    if (verdict == VERDICT_FAIL) {
        struct cpu_set failed = {0};
        cpu_set_add(&failed, turn->cpu);
        overview_add_failure(run->overview, command_name(run->command->kind), &failed);
    }
}

void each_cpu(struct invocation *run, struct dispatch *dispatch, void (*task)(struct cpu_turn *turn, void *context),
              void *context)
{
    const struct machine *machine = run->machine;
    struct cpu_groups groups = {.board = &machine->board};
    groups.group_of = machine->allocate(machine->board.cpu_count, "the CPUs", &run->outcome);
    unsigned passed = 0;
    FOR_EACH_CPU (cpu, &run->cpus) {
        if (!groups.group_of || !still_wanted(machine, &run->outcome)) {
            break;
        }
        /* Firmware waits for ever for a CPU that does not wake, so say first which one it is. */
        if (run->command->cpus) {
            out_printf(run->out, "progress: cpu %u\n", cpu);
        }
        struct cpu_turn turn = {.dispatch = dispatch, .cpu = cpu};
        task(&turn, context);
        conclude(run, &turn, &groups);
        passed += turn.outcome.verdict == VERDICT_PASS;
    }
    if (run->command->cpus) {
        cpu_groups_print(&groups, run->out, "cpus: ");
    }
    machine->release(groups.group_of);
    text_format(run->detail, sizeof run->detail, "%u of %u CPUs", passed, cpu_set_count(&run->cpus));
}
