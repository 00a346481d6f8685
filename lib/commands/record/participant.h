/* One CPU's part in a recording, and the steps that it runs. */
#pragma once

#include "lib/run/barrier.h"
#include "lib/run/sampler.h"
#include "lib/workload/workload.h"

/* What the op records of the workload showed. */
struct shown {
    uint64_t inside;     /* records of its code */
    uint64_t stores;     /* of the stores that it is there for */
    uint64_t from_dram;  /* loads of its buffer */
    uint64_t from_cache; /* likewise, from another core's */
    uint64_t type;       /* accesses with the flag of its memory type */
    uint64_t pages;      /* with its page size */
};

/* The same work without the filter, after a unit gave too few records. */
struct control {
    uint64_t ops, records;
    uint64_t passing; /* that the filter would have had to keep */
};

#define CONTROL_RECORDS 64U

struct participant {
    unsigned cpu;
    bool sampled; /* otherwise it only works beside the others */
    struct ibs_cpu ibs;
    struct workload_run run;
    struct outcome outcome;
    const char *failed_field; /* the id of the field that `outcome` is about, or NULL */
    bool finished;            /* with the present stage */
    bool verified;

    struct sampler *sampler;
    struct plan plan;
    struct capture capture;
    struct progress progress;
    size_t kept[UNIT_COUNT];      /* at the start of the capture's buffers; all have been judged */
    uint64_t dropped[UNIT_COUNT]; /* by software, once judged */
    struct control controls[UNIT_COUNT];
    struct shown shown;
    uint64_t bytes, work_ticks; /* of the work that was sampled, with the NMIs that came meanwhile */
};

/* The context of a step. Each lasts a fraction of a second, so that the boot CPU can show progress and see Esc. */
struct stage {
    const struct machine *machine;
    struct participant *participants; /* by CPU */
    bool overlaps;                    /* the CPUs start together, and all work until the last has its records */
    struct barrier start;
    unsigned sampling; /* how many still do in this step */
};

void participant_prepare(const struct cpu_ops *cpu, void *stage);
void participant_sample(const struct cpu_ops *cpu, void *context);
void participant_take_controls(const struct cpu_ops *cpu, void *stage);
void participant_verify(const struct cpu_ops *cpu, void *stage);

/* Whether the op records took far more work than this each. */
bool participant_took_long(const struct participant *participant, uint64_t ops_per_record);

/* Whether a unit gave too few records, or gave them too slowly, under a filter, which only a control can explain. */
bool participant_needs_control(const struct participant *participant, enum ibs_unit unit);

/* By StrmSt where the CPU has it, otherwise by the instruction. */
bool participant_is_streaming(const struct participant *participant, const struct sample *sample);
