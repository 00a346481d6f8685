/* Sampling a job on one CPU: every record goes through the oracle, and a wrong field is confirmed on fresh ones. */
#pragma once

#include "lib/oracle/oracle.h"
#include "lib/run/capture.h"

#define SAMPLER_BATCH_RECORDS 256U
#define CONFIRM_RECORDS       2000U

/* All that a report needs to show a wrong record. It points to nothing that lives shorter than the probe. */
struct wrong_record {
    struct mismatch mismatch;
    bool has_sample;
    struct sample sample;
    struct ibs_cpu ibs;
    struct ibs_event event;
    enum origin origin;
    const char *program;
    const char *mnemonic; /* or NULL */
    uint64_t offset;
    struct window data; /* that the instruction uses, if any */
};

enum field_state {
    FIELD_HOLDS,
    FIELD_SUSPECT,    /* until sampler_confirm has run */
    FIELD_WRONG_ONCE, /* it did not repeat: a warning, even with --strict */
    FIELD_FAILS,
};

struct field_result {
    enum field_state state;
    uint64_t judged, wrong;             /* records, the fresh ones among them */
    uint32_t fresh_judged, fresh_wrong; /* of the last confirmation */
    struct wrong_record shown;          /* if any was wrong */
};

/* One CPU's, for a whole command. It is too large for a stack. Begin with all zero but the first three. */
struct sampler {
    const struct machine *machine;
    unsigned cpu_count; /* that the command samples on: the more there are, the more a failure must repeat */
    uint64_t random;

    const struct cpu_ops *cpu;
    struct oracle oracle;
    uint64_t records;  /* judged so far */
    field_set failed;  /* has failed here before, and needs no confirming again; the caller may clear it */
    field_set touched; /* has had a wrong record since the last confirmation */
    struct field_result fields[FIELD_COUNT];
    struct sample batch[UNIT_COUNT][SAMPLER_BATCH_RECORDS];
};

struct request {
    const struct job *job; /* whose windows are mapped */
    struct plan plan;      /* its seed is drawn from the sampler */
    struct work work;
    uint32_t wanted[UNIT_COUNT]; /* records that `observe` accepts */
    uint64_t ops_max;            /* if not 0, it ends after this much work, with however many records */
    uint64_t first_count;        /* the counter bits of OP_CTL for the first period, or 0 */

    /* Sees each record but those of a confirmation, and says whether it counts. NULL accepts them all. */
    bool (*observe)(void *context, const struct record *record);
    void *observer;
};

struct yield {
    uint32_t accepted[UNIT_COUNT];
    uint64_t records[UNIT_COUNT];
    uint64_t ops;
    uint64_t nmis, empty, lost, late; /* as in struct capture, but `nmis` leaves the late ones out */
    field_set failing;                /* the fields that failed in these records */
};

/* Call it first in each step. */
void sampler_enter(struct sampler *sampler, const struct cpu_ops *cpu);

/* Begins `fields` anew. */
void sampler_forget(struct sampler *sampler);

/* Samples, judges and confirms. False, with the cause, if the units would not start or stop. */
bool sampler_run(struct sampler *sampler, const struct request *request, struct yield *yield, struct outcome *outcome);

/* The parts of sampler_run, for a caller that fills a capture of its own. Both add to `yield`. */
void sampler_judge(struct sampler *sampler, const struct request *request, const struct capture *capture,
                   struct yield *yield);
bool sampler_confirm(struct sampler *sampler, const struct request *request, struct yield *yield,
                     struct outcome *outcome);

/* For work that knows what it must compute: judges one result, as FIELD_RESULT. Call it from the work's step. */
void sampler_compare(struct sampler *sampler, const struct job *job, uint64_t expected, uint64_t found);
