/* Says when a check needs a second or third attempt, which no log shows. The linker puts this around attempt_run. */
#include "lib/checks/attempt.h"

#include <stdio.h>

__typeof__(attempt_run) real_attempt_run __asm__("__real_attempt_run"), watched_attempt_run
    __asm__("__wrap_attempt_run");

/* An attempt that only makes sure of a skip cannot end in an alarm. */
static bool may_alarm(const struct suite_state *suite, const struct cpu_set *cpus)
{
    bool may = false;
    FOR_EACH_CPU (cpu, cpus) {
        const struct finding *worst = findings_worst(&suite->checks[cpu]->standing);
        may |= worst && worst->status > STATUS_PASS;
    }
    return may;
}

void watched_attempt_run(struct suite_state *suite, const struct check_info *info, unsigned attempt,
                         const struct cpu_set *cpus)
{
    if (attempt && may_alarm(suite, cpus)) {
        fflush(stdout);
        fprintf(stderr, "sim: %s:%s=%u\n", attempt == 1 ? "again" : "third", info->id, cpu_set_count(cpus));
    }
    real_attempt_run(suite, info, attempt, cpus);
}
