/* One short visit to each CPU, which all the checks of the cpus group then judge. */
#pragma once

#include "lib/check/examine.h"

enum measure {
    MEASURE_RATE,    /* instructions per record */
    MEASURE_LATENCY, /* of DRAM, in cycles */
    MEASURE_COUNT,
};

struct cpu_report {
    bool visited;         /* the visit ran to its end */
    struct outcome visit; /* or why not */
    struct ibs_cpu ibs;
    uint32_t core_type;
    struct outcome route;
    bool saw_mark;                    /* its OP_CTL held what the boot CPU had written to its own */
    struct finding sampling;          /* of known loops */
    uint64_t measures[MEASURE_COUNT]; /* 0 where it took no records */
};

struct roll_call {
    const struct board *board;
    struct cpu_report *reports; /* by CPU */
    bool marked;                /* the boot CPU's OP_CTL held the mark meanwhile */
    uint64_t original_op_ctl;
};

/* Forgets every report, and leaves a mark in the boot CPU's disabled OP_CTL until roll_call_end(). */
void roll_call_begin(struct roll_call *roll_call, const struct machine *machine);
void roll_call_visit(struct roll_call *roll_call, struct exam *exam, unsigned cpu, uint64_t seed);
void roll_call_end(struct roll_call *roll_call, const struct machine *machine);
