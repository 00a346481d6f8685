/* Which CPUs a check runs on, and what earlier failures rule out on each. */
#pragma once

#include "lib/check/finding.h"

struct cpu_state {
    bool selected;                               /* by -C */
    const struct check *lost_in;                 /* it has not answered since this check */
    const struct check *failed_gate[UNIT_COUNT]; /* the stage at which each unit was found not to work */
};

struct roster {
    const struct machine *machine;
    struct cpu_state *cpus;
    bool list_given;
};

/* Fills roster->cpus from the list of -C, which may be NULL. */
void roster_select(struct roster *roster, const char *list);

/* A comparison takes in the boot CPU and, without -C, every CPU that firmware has enabled. */
bool roster_has(const struct roster *roster, const struct check *check, unsigned cpu);

/* False, with a skip that says why, if the check cannot tell anything on this CPU. */
bool roster_admits(const struct roster *roster, const struct check *check, unsigned cpu, struct finding *finding);

void roster_note_failure(struct roster *roster, const struct check *check, unsigned cpu);

/* After a visit that did not end: finds out whether the CPU still answers. */
void roster_note_broken_visit(struct roster *roster, const struct check *check, unsigned cpu);
