/* What the commands of one start add up to, for the last screen. Begin with all zero. */
#pragma once

#include "lib/board/cpu_set.h"

#define OVERVIEW_GROUPS_MAX   12
#define OVERVIEW_FAILURES_MAX 16

struct group_overview {
    const char *name;
    unsigned passed, failed, warned, skipped, waived;
};

struct failure_overview {
    const char *id;
    struct cpu_set cpus;
};

struct overview {
    struct cpu_set covered; /* the CPUs that something was judged on */
    uint32_t tested_caps;   /* the capabilities that a check which was not skipped rests on */
    bool checked;           /* any check has run */
    struct group_overview groups[OVERVIEW_GROUPS_MAX];
    unsigned group_count;
    struct failure_overview failures[OVERVIEW_FAILURES_MAX];
    unsigned failure_count; /* may be more than have room */
};

/* The group of that name, which is added if it is new. */
struct group_overview *overview_group(struct overview *overview, const char *name);

/* `id` names a check or a command, and must last. Adds the CPUs to an earlier failure of that id. */
void overview_add_failure(struct overview *overview, const char *id, const struct cpu_set *cpus);
