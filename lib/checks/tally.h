/* One check, over all its CPUs and rounds. */
#pragma once

#include "lib/board/cpu_set.h"
#include "lib/checks/info.h"
#include "lib/checks/result.h"

struct check_tally {
    const struct check_info *info;
    unsigned number;
    uint8_t *by_cpu; /* the worst enum status of each */
    uint64_t runs, bad_runs;
    struct check_result worst; /* the first of the worst */
    unsigned cpu;              /* that it is from */
    uint64_t seed;
    enum status told; /* the worst that has been printed ahead of the result */
    bool waived, printed;
};

void tally_note(struct check_tally *tally, const struct check_result *result, unsigned cpu, uint64_t seed);

/* The CPUs whose status is from `least` to `most`. */
struct cpu_set tally_cpus(const struct check_tally *tally, const struct board *board, enum status least,
                          enum status most);
