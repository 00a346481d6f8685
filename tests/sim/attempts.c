/*
 * Watches the probe's second looks, which no log shows: a check's later attempts, and the confirmation of a wrong
 * record. The linker puts these functions around the probe's own.
 */
#include "lib/checks/attempt.h"
#include "tests/sim/model/model.h"

#include <stdio.h>

__typeof__(attempt_run) real_attempt_run __asm__("__real_attempt_run"), watched_attempt_run
    __asm__("__wrap_attempt_run");

__typeof__(sampler_confirm) real_sampler_confirm __asm__("__real_sampler_confirm"), watched_sampler_confirm
    __asm__("__wrap_sampler_confirm");

/* Says on how many CPUs the attempts so far have found something at least this bad. */
static void report(const char *what, const struct suite_state *suite, const struct check_info *info,
                   const struct cpu_set *cpus, enum status least)
{
    unsigned count = 0;
    FOR_EACH_CPU (cpu, cpus) {
        const struct finding *worst = findings_worst(&suite->checks[cpu]->standing);
        count += worst && worst->status >= least;
    }
    if (count) {
        fflush(stdout);
        fprintf(stderr, "sim: %s:%s=%u\n", what, info->id, count);
    }
}

/* An attempt that only makes sure of a skip cannot end in an alarm, and is not reported. */
void watched_attempt_run(struct suite_state *suite, const struct check_info *info, unsigned attempt,
                         const struct cpu_set *cpus)
{
    if (!attempt) {
        real_attempt_run(suite, info, attempt, cpus);
        return;
    }
    report(attempt == 1 ? "again" : "third", suite, info, cpus, STATUS_PASS + 1);
    if (attempt == 1) {
        report("grave", suite, info, cpus, STATUS_WARN + 1);
    }
    model_note_second_look(true);
    real_attempt_run(suite, info, attempt, cpus);
    model_note_second_look(false);
}

bool watched_sampler_confirm(struct sampler *sampler, const struct request *request, struct counts *counts)
{
    model_note_second_look(true);
    bool ran = real_sampler_confirm(sampler, request, counts);
    model_note_second_look(false);
    return ran;
}
