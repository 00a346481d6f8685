/* The CPUs that record at the same time: all of them, or one where they cannot be woken together. */
#pragma once

#include "lib/cli/invocation.h"
#include "lib/commands/record/participant.h"
#include "lib/run/dispatch.h"

struct recorder {
    struct invocation *run;
    struct record_options options; /* with the default run's event, and the user's code read in */
    struct cpu_set sampled;
    struct dispatch dispatch;         /* its CPUs are those, and the ones that work beside them */
    struct participant *participants; /* by CPU */
};

/* Gives each its workload and its buffers. One that fails has the cause in its outcome, and takes no further part. */
void wave_open(struct recorder *recorder, const struct cpu_set *cpus);

/* Prepares, samples and verifies. False if Esc cut that short. */
bool wave_run(struct recorder *recorder, const struct cpu_set *cpus);

/* The counts and the outcomes stay. */
void wave_close(struct recorder *recorder, const struct cpu_set *cpus);
