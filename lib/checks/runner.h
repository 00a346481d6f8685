/* Running one check on some CPUs: who may, in what company, and the further looks that a broken claim gets. */
#pragma once

#include "lib/checks/check.h"
#include "lib/checks/ktap.h"
#include "lib/run/dispatch.h"

/* What the runner keeps for each chosen CPU, beside what its checks see. */
struct runner_cpu {
    struct check check;
    struct check_result result;                       /* over the looks so far */
    const struct check_info *lost_in;                 /* it has not answered since */
    const struct check_info *failed_gate[UNIT_COUNT]; /* the stage at which each unit was found not to work */
};

struct runner {
    struct suite_state suite;
    struct dispatch dispatch;
    struct ktap ktap;
    uint64_t seed;  /* of this round */
    bool announces; /* each check before it starts */
};

/* Call runner_close even if this fails. */
bool runner_open(struct runner *runner, const struct ktap *ktap, struct outcome *outcome);
void runner_close(struct runner *runner);

/* Forgets the stages that failed and what the oracle found, but not the CPUs that were lost. */
void runner_begin_round(struct runner *runner, uint64_t seed);

/* Runs the check on those of `cpus` that can, and notes a result for each. */
void runner_run(struct runner *runner, struct check_tally *tally, const struct cpu_set *cpus);

/* For a check of the group `records`: notes what is wrong in its field so far, and takes no sample. */
void runner_harvest(struct runner *runner, struct check_tally *tally);

static inline struct runner_cpu *runner_cpu(const struct runner *runner, unsigned cpu)
{
    return (struct runner_cpu *)runner->suite.checks[cpu];
}
