/* The CPUs of a run, and the two steps that they take: on through their programs, or one program again. */
#pragma once

#include "lib/cli/invocation.h"
#include "lib/commands/exercise/steer.h"
#include "lib/commands/exercise/tester.h"
#include "lib/run/dispatch.h"

/* How often one CPU has shown a symptom. */
struct symptom_count {
    uint64_t failing, once; /* programs */
    uint32_t kinds;         /* a bit for each kind of instruction that it failed at */
};

struct worker {
    unsigned index; /* among the chosen CPUs */
    struct tester tester;
    struct repertoire repertoire;
    struct coverage coverage;
    struct steering steering;
    uint64_t programs; /* run so far */
    struct symptom_count counts[SYMPTOM_COUNT];
    struct outcome outcome; /* why it cannot go on */

    uint64_t number; /* of the last program */
    struct listing listing;
    struct symptoms seen;    /* in that one */
    struct symptoms retried; /* in workers_retry */
};

struct workers {
    struct invocation *run;
    uint64_t programs;            /* for each CPU; 0 for no limit */
    const struct listing *replay; /* the only program, or NULL */

    /* The rest begins as zero. */
    struct dispatch dispatch;
    struct arena arena;
    unsigned count;
    struct worker **by_cpu;
    struct cpu_set working;     /* the others have been reported as stopped */
    symptom_set failed, warned; /* a CPU ends its step at any symptom that is not among these */
    const struct test *retry;
};

/* Call workers_close even if this fails. */
bool workers_open(struct workers *workers);
void workers_close(struct workers *workers);

/* Lets every CPU run programs for a moment. Returns those that did; none, once all are done. */
struct cpu_set workers_advance(struct workers *workers);

/* Runs the test on those CPUs. Returns the ones on which it failed. */
struct cpu_set workers_retry(struct workers *workers, const struct cpu_set *cpus, const struct test *test);
