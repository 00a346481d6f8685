/* Where the CPUs of one step wait for each other. */
#pragma once

#include "lib/machine.h"

/* Well short of the time after which the waiting CPU would itself count as hung. */
#define BARRIER_SECONDS (STEP_TIMEOUT_SECONDS / 3)

/* Begin with all zero but `parties` and `ticks_per_second`. Waiters spin on a line that arrivals do not write. */
struct barrier {
    unsigned parties;
    uint64_t ticks_per_second;
    unsigned arrived;
    uint8_t gap[CACHE_LINE_BYTES];
    unsigned round;
    bool broken;
    uint8_t gap_after[CACHE_LINE_BYTES];
};

/* False if not all have come in time, or one has given up; it then stays false. */
bool barrier_wait(struct barrier *barrier, const struct cpu_ops *cpu);

/* For a CPU that will not come again. */
void barrier_break(struct barrier *barrier);
