/* Says when a check needs a second or third look, which no log shows. The linker puts this between the runner and
 * look_run. */
#include "lib/checks/look.h"

#include <stdio.h>

__typeof__(look_run) real_look_run __asm__("__real_look_run"), watched_look_run __asm__("__wrap_look_run");

void watched_look_run(struct runner *runner, const struct check_info *info, unsigned look, const struct cpu_set *cpus)
{
    if (look) {
        fflush(stdout);
        fprintf(stderr, "sim: %s:%s=%u\n", look == 1 ? "again" : "third", info->id, cpu_set_count(cpus));
    }
    real_look_run(runner, info, look, cpus);
}
