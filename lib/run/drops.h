/*
 * The one test for a filter that drops too much. A rejection leaves no trace, so the same work runs without the filter
 * and with it, in rounds. Each unit has a score, and so has each instruction. It gains 1 for a record without the
 * filter that the filter must pass, and loses 2 or 3 for a record with it. A working filter gives both as often, so a
 * score reaches n with a chance of 1.6^-n at most.
 */
#pragma once

#include "lib/run/sampler.h"

/* A longer program is scored only as a whole. */
#define SCORED_INSNS_MAX 160U

struct drop_score {
    uint32_t due, passed;
    int64_t shortfall; /* the score if no round's gain were limited */
    int64_t points;    /* the score that is judged */
};

/* Too large for a stack. */
struct drop_test {
    struct request request;          /* with the filters */
    struct job filtered, unfiltered; /* with the periods of this round */
    struct job timed;                /* has the op unit measure the loads, for a unit whose records have no latency */
    struct ibs_event strict[UNIT_COUNT]; /* what a record must pass to be due; with no period, none is */
    struct drop_score units[UNIT_COUNT], insns[SCORED_INSNS_MAX];
    bool has_one_unit;
    bool scores_insns;
    bool filters_are_on; /* tells an observer which of a round's runs a record is from */
    const struct oracle *oracle;
    unsigned rounds;
    struct counts last; /* of the last round's work without the filters */
    uint64_t records;   /* of all such work */
    bool in_doubt;      /* a score is high enough to call for another round */
    bool failed;        /* and then the sampler has the finding */
};

/*
 * Whether the test can say nothing of this event, because it counts ops. The memory profiler may start each period from
 * the same count. Its tags may then keep falling on one instruction of a loop, for as long as the filter discards them.
 */
bool drops_need_cycles(const struct ibs_event *event);

/*
 * `request` wants so many records without the filters in each round. An NMI changes what is fetched next, and what
 * misses. So most fetch filters are tested only with `forces_fetches`: the work is built to bring such fetches.
 */
void drops_begin(struct drop_test *test, const struct request *request, bool forces_fetches);

/* False if the units would not start or stop. A failure gets `id`, or with NULL that of what is running. */
bool drops_round(struct drop_test *test, struct sampler *sampler, const char *id);

/* Runs rounds until the filters have failed, or have plainly passed what they must. False if neither came about. */
bool drops_settle(struct drop_test *test, struct sampler *sampler, const char *id, unsigned rounds_min);
