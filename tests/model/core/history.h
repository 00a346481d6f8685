/* What the core's caches, TLBs and branch predictor would do, estimated from the few instructions that are seen. */
#pragma once

#include "tests/model/core/core.h"

enum level {
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_MEMORY
};

/* Where an access was served. The TLB has two levels, so its LEVEL_MEMORY is a page walk. */
struct service {
    enum level cache, tlb;
};

struct retired {
    const struct instruction *instruction;
    uint64_t rip, next_rip, address;

    /* history_observe() fills in the rest. */
    struct mapping mapping;
    struct service data, code;
    bool taken, mispredicted;
};

#define COUNT_SCALE 16 /* rates and counters are fixed-point numbers */

/* Sampling starts, at a period of that many instructions: forget the code that ran before. */
void history_restart(struct cpu *cpu, uint64_t period);

/* Instructions until the history wants to see one. */
uint64_t history_distance(const struct cpu *cpu);
void history_observe(const struct cpu *cpu, struct retired *op);

/* The estimated cost of an instruction in the running loop, in 1/COUNT_SCALE cycles. */
uint64_t history_cycle_rate(void);

/* The addresses that one instruction was seen to use. */
struct footprint {
    uint64_t low, high, last;
    unsigned visits;
    bool turned_back;
};

void locality_restart(void);
void locality_note_eviction(const struct retired *op);
struct service locality_of_data(struct footprint *footprint, const struct retired *op);
struct service locality_of_code(uint64_t rip);
