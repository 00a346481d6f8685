/* The conformance suite, as the rest of the probe sees it. */
#pragma once

#include "lib/machine.h"
#include "lib/report/overview.h"

struct suite_options {
    const char *only, *skip, *waive; /* lists of ids and groups, or NULL */
    uint32_t repeat;                 /* rounds; 0 for as many as `seconds` allow */
    uint64_t seconds;                /* --for, or 0 */
    bool strict, no_skips, stop_on_fail;

    uint64_t seed;
    struct cpu_set cpus;     /* without -C, every CPU that firmware has enabled */
    const char *cpu_list;    /* -C as it was given, or NULL */
    const char *msr_options; /* for a rerun; may be empty */
    bool one_at_a_time;
    bool brief; /* the default run, which leaves the figures out */
};

struct suite_totals {
    unsigned passed, failed, warned, skipped, waived;
};

/* ERROR, naming the word, unless every item of the comma-separated list is an id or a group. */
bool suite_ids_valid(const char *list, struct outcome *outcome);

/* Prints the table, for `list`. */
void suite_list(const struct out *out);

/* Runs the selected checks, prints KTAP, and adds to the overview. The cause names the first failures. */
struct suite_totals suite_run(const struct machine *machine, const struct suite_options *options,
                              struct overview *overview, const struct out *out, struct outcome *outcome);
