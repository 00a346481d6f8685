/* Sampling one program on one CPU, inside a step. */
#pragma once

#include "lib/commands/exercise/load.h"
#include "lib/commands/exercise/passage.h"
#include "lib/oracle/coverage.h"

/* What a program gets in a long run: about two for each instruction. More would teach less than the next program. */
#define ROUND_RECORDS 128U

/* Enough to see a wrong record again, and to confirm it, if it is one in 1,000. */
#define PROGRAM_RECORDS_MAX 8192U

struct test {
    const struct listing *listing;
    uint64_t records;          /* it ends after so many, */
    symptom_set wanted;        /* or once one of these fails; no other is confirmed or reported */
    struct coverage *coverage; /* or NULL */
    bool aims;                 /* at an instruction that has had no record; needs `coverage` */
};

/* One CPU's. Begin with all zero but `slices` and what the sampler asks for. */
struct tester {
    const struct slices *slices;
    struct sampler sampler;
    uint64_t program_records; /* of the programs' own instructions and fetches */

    /* Of the test at hand. */
    const struct test *test;
    struct loaded loaded;
    struct passage passage;
    struct hits hits;
    bool has_filter, filter_on;
    const struct insn *last_insn; /* of the last record, or NULL */
};

/* False, with the cause, if the program cannot run here or the units would not start or stop. */
bool tester_run(struct tester *tester, const struct test *test, struct symptoms *symptoms, struct outcome *outcome);

/* For aim.c: takes records of the loaded program, and adds any symptoms. `request` needs no job, work or observer. */
bool tester_sample(struct tester *tester, struct request *request, struct yield *yield, struct symptoms *symptoms,
                   struct outcome *outcome);
