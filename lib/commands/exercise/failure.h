/* Telling what went wrong, when it happens. */
#pragma once

#include "lib/commands/exercise/shrink.h"

/* Reports a symptom that the CPU's last program failed with: shrinks it, saves it, and tries it on the other CPUs. */
void failure_report(struct workers *workers, struct shrinker *shrinker, unsigned cpu, unsigned symptom);

/* For a field of the CPU's last program that was wrong, and did not repeat. */
void failure_warn(const struct workers *workers, unsigned cpu, enum field field);

/* For CPUs that cannot go on, all for the same cause. */
void failure_report_stop(const struct workers *workers, const struct cpu_set *cpus);
