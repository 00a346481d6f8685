/* One look at a claim: a step that runs the check's function on some CPUs. */
#pragma once

#include "lib/checks/runner.h"

/* False, with a skip that says why, if a CPU like this cannot be asked the check. */
bool check_applies(struct check *check, const struct ibs_cpu *cpu);

/* Begins a result that passes. */
void look_begin(struct check *check, const struct check_info *info, unsigned look);

/* Leaves each CPU's result in its struct check. */
void look_run(struct runner *runner, const struct check_info *info, unsigned look, const struct cpu_set *cpus);

/* Runs `before` or `after` on the boot CPU. The check's own step reports whatever is wrong with that CPU. */
void look_around(struct runner *runner, void (*hook)(struct check *check));
