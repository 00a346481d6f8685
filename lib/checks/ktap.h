/* The suite's output, in KTAP. docs/failures.md gives the grammar. */
#pragma once

#include "lib/checks/checks.h"
#include "lib/checks/tally.h"

struct ktap {
    const struct out *out;
    const struct machine *machine;
    const struct suite_options *options;
};

static inline bool has_rounds(const struct suite_options *options)
{
    return options->repeat != 1;
}

void ktap_plan(const struct ktap *ktap, unsigned checks);
void ktap_start(const struct ktap *ktap, const struct check_info *info, const struct cpu_set *cpus);
void ktap_heartbeat(const struct ktap *ktap, const struct check_tally *tally, uint64_t round, uint64_t seconds);

/* A failure or warning whose result line is still far off, in a few lines under `key`. */
void ktap_early(const struct ktap *ktap, const char *key, const struct check_tally *tally);

void ktap_result(const struct ktap *ktap, const struct check_tally *tally);
void ktap_bail_out(const struct ktap *ktap, const char *reason);
