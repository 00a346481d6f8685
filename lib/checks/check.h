/* One CPU's side of the suite: what a check's function works with, and how it gives its result. */
#pragma once

#include "lib/checks/distances.h"
#include "lib/checks/info.h"
#include "lib/checks/memory.h"
#include "lib/checks/result.h"
#include "lib/run/share.h"

/* A claim that does not hold gets two more looks, on fresh samples and more of them. */
#define LOOKS 3U

/* The last so many samplings keep their first so many records. */
#define KEPT_SAMPLINGS 4U
#define KEPT_RECORDS   128U

/* What all CPUs share. */
struct suite_state {
    const struct machine *machine;
    struct board_memory memory;
    struct check **checks;  /* by CPU; NULL for one that was not chosen */
    struct cpu_set running; /* those that the check at hand runs on */
    struct cpu_set chosen;
    bool together;
    bool partial;                        /* --only or --skip leaves checks out */
    struct barrier barrier;              /* of all CPUs in the step */
    uint64_t saved_controls[UNIT_COUNT]; /* from `before` to `after` */
};

/* A job in the course of being sampled. */
struct current {
    struct job job;
    struct call call;
    struct request request;
    uint64_t iterations_max;
    uint64_t call_ops;
    uint64_t result; /* that each call must give, if `compares` */
    bool same_calls, compares, pauses, halts;
};

/* What the oracle has found in one field, in all checks of this round. */
struct field_history {
    struct field_result result;
    const struct check_info *found_in;
};

struct check {
    const struct check_info *info;
    struct suite_state *suite;
    unsigned number;
    const struct cpu_ops *cpu; /* inside a step */
    struct ibs_cpu ibs;
    struct cpu_memory memory;
    unsigned look;
    unsigned scale; /* of the records and the work in this look */
    struct check_result result;
    bool judged;           /* some expectation had a record to go by */
    const char *not_given; /* what no record gave */

    /* With a partner. Of the two, the CPU with the lower number has the barrier. */
    struct check *partner;
    struct barrier pair;
    struct share share; /* in which this CPU is the reader */

    /* For `conclude`, and for the end of the run. */
    uint64_t measure;
    struct distances distances;
    struct field_history history[FIELD_COUNT];
    bool surveyed; /* the group `records` has taken samples of its own */

    struct current current;
    struct sampler sampler;
    unsigned samplings;
    struct sample kept[KEPT_SAMPLINGS][KEPT_RECORDS];
};

static inline bool check_has(const struct check *check, uint32_t caps)
{
    return cpu_has(&check->ibs, caps);
}

/* `bits` if the CPU has the capability, otherwise 0. */
static inline uint64_t bits_with(const struct check *check, uint32_t cap, uint64_t bits)
{
    return bits_if(check_has(check, cap), bits);
}

static inline const struct board *check_board(const struct check *check)
{
    return &check->suite->machine->board;
}

/* Whether the check has skipped or failed, so that more work would be wasted. */
bool check_is_over(const struct check *check);

/* Each of these keeps the first result of the worst status, and returns false. `format` says what was observed. */

bool check_skip(struct check *check, const char *format, ...) PRINTF_LIKE(2, 3);

/* Something happened that never should: a rule fails, a trend warns. */
bool check_wrong(struct check *check, const char *expected, const char *format, ...) PRINTF_LIKE(3, 4);

/* The same for a share or a rate. If the next look finds it right, it was chance, and nothing is said. */
bool check_unlikely(struct check *check, const char *expected, const char *format, ...) PRINTF_LIKE(3, 4);

/* Like check_unlikely, but a FAIL in a trend too: no records at all, or a bit that never moves. */
bool check_dead(struct check *check, const char *expected, const char *format, ...) PRINTF_LIKE(3, 4);

/* What the oracle found in a field, if that is not that it holds. */
bool check_field(struct check *check, enum field field, const struct field_result *result,
                 const struct check_info *found_in);

/* What the driver or the firmware reported: UNSUPPORTED is a skip. True, and nothing changes, for a PASS. */
bool check_outcome(struct check *check, const struct outcome *outcome);

void check_figure(struct check *check, const char *format, ...) PRINTF_LIKE(2, 3);

/* Waits for the partner, or without one for all CPUs of the step. False, with a skip, if they do not come. */
bool check_meet(struct check *check);
