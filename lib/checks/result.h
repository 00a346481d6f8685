/* What one check found on one CPU. */
#pragma once

#include "lib/checks/info.h"
#include "lib/report/wrong_record.h"

/* From best to worst: over several CPUs or rounds, the worst stands. */
enum status {
    STATUS_NONE,
    STATUS_SKIP,
    STATUS_PASS,
    STATUS_ONCE, /* something was wrong and did not repeat: a warning, even with --strict */
    STATUS_WARN,
    STATUS_ERROR, /* the probe could not run it */
    STATUS_FAIL,
    STATUS_COUNT,
};

#define FIGURES_SIZE 400
#define CENSUS_SIZE  800

/* What a result that is worse than a pass rests on. */
enum grounds {
    GROUNDS_SETTLED, /* the oracle has confirmed it, or the driver reports it */
    GROUNDS_FACT,    /* it should never happen, but is looked at again */
    GROUNDS_CHANCE,  /* a share or a rate, which chance can upset */
};

struct check_result {
    enum status status;
    enum grounds grounds;
    bool skipped; /* and a FAIL only by --no-skips */
    char expected[SENTENCE_SIZE];
    char observed[CAUSE_SIZE]; /* or the reason for a skip */
    const char *suspect;
    struct wrong_record record;
    field_set field;                   /* that it is about, if the oracle found it */
    uint64_t one_in;                   /* of that field's records was wrong */
    const struct check_info *found_in; /* the check whose records showed it, if that is another */
    char figures[FIGURES_SIZE];        /* name=value, separated by spaces */
    char census[CENSUS_SIZE];          /* whole lines */
};
