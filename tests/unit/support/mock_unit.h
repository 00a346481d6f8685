/* The toy board with an op unit that answers the checks of loads and stores. It runs no kernel, so it is quick. */
#pragma once

#include "lib/check/check.h"
#include "tests/unit/support/toy_board.h"

/* Tests set these after mock_board. `toy` gives the odd CPU, how it spoils records, whether it hangs, and Esc. */
extern struct mock {
    unsigned microcode_ops; /* that each instruction's own op comes with */
    bool faults_once;       /* the odd CPU's next visit ends in an exception */
    bool no_memory;
    uint64_t last_seed; /* of a plan */
    uint64_t ticks;     /* a second passes with each visit */
} mock;

/* A Zen 6 that has only these capabilities. */
const struct machine *mock_board(unsigned cpu_count, uint32_t caps);

/* Runs a command line on the last board, into the transcript. */
struct outcome mock_check(const char *line);
