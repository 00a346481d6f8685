/* OLD: this whole file, and the lines that name its three functions. */
#include "tests/sim/board/space.h"
#include "tests/sim/machine/machine.h"

bool old_visit(const struct visit *visit, struct outcome *outcome)
{
    static struct step_end ends[BOARD_CPUS_MAX];
    struct cpu_set one = {0};
    cpu_set_add(&one, visit->cpu);
    steps_run(&(struct step){&one, visit->body, visit->context, visit->keep_controls}, ends);
    outcome_merge(outcome, &ends[visit->cpu].outcome);
    return ends[visit->cpu].ran;
}

uint8_t *old_map(const struct region *region, enum page_size pages, enum memory_type type, struct outcome *outcome)
{
    space_clear();
    uint64_t linear = pages == PAGES_FIRMWARE ? region->physical : 3 * WINDOW_FLOOR;
    struct window window = {linear, region->physical, region->bytes, pages, type, WINDOW_DATA, REACH_UNKNOWN};
    return calls_map_window(&window, region, outcome);
}

uint64_t old_run(const struct kernel_job *job)
{
    return calls_run(
        &(struct call){(uintptr_t)job->kernel->entry, (uintptr_t)job->base, job->iterations, job->stride, job->value});
}
