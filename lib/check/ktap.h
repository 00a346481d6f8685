/* The suite's output, in KTAP. docs/failures.md gives the grammar. */
#pragma once

#include "lib/check/finding.h"
#include "lib/cli/command.h"

/* In result.by_cpu: a CPU that was not asked. */
#define STATUS_NONE STATUS_COUNT

/* One check, over all its CPUs and rounds. */
struct result {
    const struct check *check;
    unsigned number;
    bool waived;
    enum status *by_cpu;
    uint64_t rounds, bad_rounds;

    bool any;               /* whether the next three are set */
    struct finding finding; /* the first of the worst */
    unsigned cpu;
    uint64_t seed;
};

struct ktap {
    const struct out *out;
    const struct machine *machine;
    const struct command *command;
};

void ktap_plan(const struct ktap *ktap, unsigned checks);
void ktap_start(const struct ktap *ktap, const struct check *check, unsigned first_cpu, unsigned last_cpu);
void ktap_heartbeat(const struct ktap *ktap, const struct result *result, uint32_t round);
void ktap_result(const struct ktap *ktap, const struct result *result);
void ktap_bail_out(const struct ktap *ktap, const char *reason);
