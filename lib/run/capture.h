/* Filling a capture: start the units, repeat some work until the buffers are full or the budget ends, and stop. */
#pragma once

#include "lib/machine.h"

/* No core dispatches more ops than this in one cycle. */
#define OPS_PER_CYCLE_MAX 10U

struct work {
    /* Does a short piece, of about `ops` instructions, and returns how many it ran; 0 if it cannot go on. */
    uint64_t (*step)(const struct cpu_ops *cpu, void *context, uint64_t ops);
    void *context;
};

/* How far the work has come. Begin with all zero; it may span several calls of capture_fill. */
struct progress {
    uint64_t ops;
    unsigned bystanders; /* units that sample too, but whose records are not waited for */
    uint64_t last_record_ops[UNIT_COUNT];
    uint64_t ops_max;        /* if not 0, this much work is done, and the usual budget does not apply */
    uint64_t deadline_ticks; /* ends a call early, to let the boot CPU look up; 0 for none */
    bool spent;              /* the budget has ended, */
    bool work_ended;         /* or the work could not go on */
};

bool capture_full(const struct capture *capture);

/* The most instructions that one period of this unit can take. */
uint64_t capture_period_ops(const struct plan *plan, enum ibs_unit unit);

/*
 * Call it inside a step. False, with the cause, if the units would not start or stop. Too few records is no error.
 * The budget is work and not time, so that a slow emulator gives the same answer as a board.
 */
bool capture_fill(const struct cpu_ops *cpu, const struct plan *plan, struct capture *capture, struct work work,
                  struct progress *progress, struct outcome *outcome);
