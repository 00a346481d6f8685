/* What a check may expect of its samplings. */
#pragma once

#include "lib/checks/sampling.h"

/* Some bits of a record. */
struct bits {
    const char *name;
    size_t offset; /* of the register in struct sample */
    uint64_t mask;
    bool (*valid)(const struct ibs_cpu *cpu, const struct sample *sample);    /* NULL if they always are */
    uint64_t (*read)(const struct ibs_cpu *cpu, const struct sample *sample); /* if they are no plain run of bits */
};

#define IN_REGISTER(reg, bits) .offset = offsetof(struct sample, reg), .mask = (bits)

struct values {
    uint64_t least, most;
};

#define IS(value)          ((struct values){value, value})
#define AT_LEAST(value)    ((struct values){value, UINT64_MAX})
#define BETWEEN(low, high) ((struct values){low, high})

/* Of the kept records in which the bits are valid. */
struct portion {
    size_t count, of;
};

struct portion portion_of(const struct check *check, const struct seen *seen, const struct bits *bits,
                          struct values values);

/* 0 if the bits are valid in no record. */
uint64_t median_of(const struct check *check, const struct seen *seen, const struct bits *bits);

/* A figure such as name_DcMiss=3/16: the records in which the bits are not 0. */
void figure_of(struct check *check, const struct seen *seen, const struct bits *bits);

/* The oracle has found these fields right in every record of this check so far. */
void expect_right(struct check *check, field_set fields);

/* The same for the filters, of which no record at all is a pass. */
void expect_no_leak(struct check *check);

/* More than half. The last look goes by odds_count_limit, so that a share near one half is no alarm. */
void expect_most(struct check *check, const struct seen *seen, const struct bits *bits, struct values values);
void expect_some(struct check *check, const struct seen *seen, const struct bits *bits, struct values values);

/* For a flag that silicon is known to show in this situation: if no record has that value, it is a FAIL in a trend too.
 */
void expect_ever(struct check *check, const struct seen *seen, const struct bits *bits, bool value);

/* Skips the check if the part hides physical addresses: they read 0, and only in a guest may they be invalid too. */
void skip_if_hidden(struct check *check, const struct seen *seen, const struct bits *address, const struct bits *valid);

/* `value` is from `percent.least` to `percent.most` of `reference`. `what` names that ratio. */
void expect_ratio(struct check *check, uint64_t value, uint64_t reference, struct values percent, const char *what);

/* Enough to tell a spacing from twice that at the first look, though a third of the tags are lost. */
#define SPACING_RECORDS 32U

/* The work for each record that counts is in that ratio between `second` and `first`. */
void expect_spacing(struct check *check, const struct seen *first, const struct seen *second, struct values percent,
                    const char *what);

/* A sampling with no record that counts is taken as having one. */
static inline uint64_t ops_per_record(const struct seen *seen)
{
    return seen->ops / max_u64(seen->count, 1);
}

/* A filter that leaks once in 100 escapes so many periods in 1 run of 400. */
#define LEAK_PERIODS 600U

/* A filter discarded about so many periods' samples in this sampling, and that raised no NMIs. */
void expect_quiet_discards(struct check *check, const struct seen *seen, unsigned periods);
