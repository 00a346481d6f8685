/* What one trial saw, and the vocabulary in which its records are chosen and judged. */
#pragma once

#include "lib/check/row.h"

struct evidence {
    const struct trial *trial;
    struct region region;
    bool owns_region; /* and does not share an earlier trial's */
    bool left_out;    /* an optional trial that could not run here */

    struct ibs_cpu ibs;
    struct ibs_event event; /* as it was programmed */
    struct kernel_job job;
    uint64_t physical;      /* of job.base */
    uint64_t physical_bits; /* those that every part reports as the page table has them */

    struct sample *samples; /* the chosen records */
    size_t count;
    size_t room;
    uint64_t taken;            /* records, chosen or not */
    struct sample passed_over; /* the nearest miss, to show when too few were chosen; valid if taken > count */

    uint64_t done_ops;
    uint64_t nmis, empty_nmis, lost_nmis; /* while it ran; late ones are left out */
};

struct record {
    const struct evidence *from;
    const struct sample *sample;
    uint64_t address;        /* of the instruction or fetch; 0 if the record has none */
    const struct insn *site; /* the kernel's instruction that starts there, or NULL */
};

struct record record_of(const struct evidence *evidence, const struct sample *sample);

typedef bool record_test(const struct record *record);
typedef uint64_t record_value(const struct record *record);

struct selector {
    const char *name; /* of the records, in the plural */
    record_test *test;
};

/* Bits of a register, or a statement about a record, which reads as 1 when it is true. */
struct field {
    const char *name;
    size_t offset; /* of the register in struct sample */
    uint64_t mask;
    record_test *statement;
    record_value *read;  /* for a value that is no plain run of bits */
    record_value *right; /* where the workload dictates the value, record by record */
    record_test *valid;  /* where it means something in only some of the chosen records */
};

#define REGISTER_BITS(reg, bits) .offset = offsetof(struct sample, reg), .mask = (bits)

uint64_t field_read(const struct field *field, const struct record *record);

/* The value that the expectation asks of this record. */
uint64_t expected_value(const struct expectation *expectation, const struct record *record);

struct tally {
    size_t judged;
    size_t broken;
    const struct sample *first_broken;
};

struct tally evidence_tally(const struct evidence *evidence, const struct expectation *expectation);

/* How many of the chosen records the field is valid in and not 0. */
size_t evidence_count(const struct evidence *evidence, const struct field *field);

/* The field's median over the chosen records in which it is valid; 0 if there are none. */
uint64_t evidence_median(const struct evidence *evidence, const struct field *field);

/* Whether the control has so many records which must pass the event's filter that the filter must pass some too. */
bool control_promises(const struct evidence *control, const struct ibs_event *event);

#define PROMISED_RECORDS 8U

const struct selector *trial_selector(const struct trial *trial);
unsigned trial_wanted(const struct trial *trial);
