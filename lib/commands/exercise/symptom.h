/* What a program can show to be wrong: a field of the oracle's, or one of two things that no single record shows. */
#pragma once

#include "lib/run/sampler.h"

#define SYMPTOM_DROPPED FIELD_COUNT       /* a filter drops what it should pass */
#define SYMPTOM_SILENT  (FIELD_COUNT + 1) /* a unit with no filter gives no record */
#define SYMPTOM_COUNT   (FIELD_COUNT + 2)

typedef uint64_t symptom_set;

#define ALL_SYMPTOMS (BIT(SYMPTOM_COUNT) - 1)

#define NO_OFFSET UINT64_MAX

/* What sampling one program on one CPU came to. Of the details, only those of its symptoms are filled in. */
struct symptoms {
    symptom_set failing; /* confirmed on fresh records */
    symptom_set once;    /* seen, and not confirmed */
    uint64_t records;
    struct job job; /* for its windows */
    struct field_result fields[FIELD_COUNT];
    enum ibs_unit silent_unit;
    struct {
        enum ibs_unit unit;
        uint64_t offset;      /* of the instruction, or NO_OFFSET for all of them */
        uint32_t due, passed; /* records without the filter that it should have passed, and records with it */
    } dropped;
};

static inline const char *symptom_id(unsigned symptom)
{
    if (symptom < FIELD_COUNT) {
        return field_rules[symptom].id;
    }
    return symptom == SYMPTOM_DROPPED ? "exercise.dropped" : "exercise.silent";
}

/* The offset of the instruction that showed it, or NO_OFFSET. */
static inline uint64_t symptom_offset(const struct symptoms *symptoms, unsigned symptom)
{
    if (symptom >= FIELD_COUNT) {
        return symptom == SYMPTOM_DROPPED ? symptoms->dropped.offset : NO_OFFSET;
    }
    const struct wrong_record *shown = &symptoms->fields[symptom].shown;
    return shown->has_sample && shown->origin == ORIGIN_PROGRAM ? shown->offset : NO_OFFSET;
}

static inline unsigned first_symptom(symptom_set set)
{
    return (unsigned)__builtin_ctzll(set);
}
