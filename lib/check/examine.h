/* One check on one CPU: find its memory, measure in a visit, and judge on the boot CPU. */
#pragma once

#include "lib/check/finding.h"

#define EXAM_RECORDS 8192U

/* The memory that one check at a time works in. It is too large for a stack. */
struct exam {
    const struct machine *machine;
    const struct check *check;
    uint64_t seed;
    struct finding finding;
    struct evidence trials[TRIALS_MAX];
    struct sample records[EXAM_RECORDS];
};

/* False, with a skip that says why, if a CPU like this cannot be asked the check. */
bool check_applies(const struct check *check, const struct ibs_cpu *cpu, struct finding *finding);

/* Leaves the result in exam->finding. False if the visit did not run to its end. */
bool examine(struct exam *exam, const struct check *check, unsigned cpu, uint64_t seed);

/* The steps of examine(), for a caller with a visit of its own. exam_close() follows any exam_open(). */
bool exam_open(struct exam *exam, const struct check *check, unsigned cpu, uint64_t seed);
void exam_measure(const struct cpu_ops *cpu, void *context);
void exam_judge(struct exam *exam);
void exam_close(struct exam *exam);
