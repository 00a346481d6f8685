/* For `info` and `bench`: one thing on each chosen CPU in turn, reported in groups of CPUs that agree. */
#pragma once

#include "lib/cli/invocation.h"
#include "lib/run/dispatch.h"

struct cpu_turn {
    struct dispatch *dispatch;
    unsigned cpu;
    char agreed[CAUSE_SIZE]; /* what to say of this CPU if it passes */
    struct outcome outcome;
};

/* Runs a step on that CPU. False, with the cause in the turn's outcome, unless it ran to its end. */
bool turn_step(struct cpu_turn *turn, void (*body)(const struct cpu_ops *cpu, void *context), void *context);

/* One CPU's failure does not stop the others; Esc does. The cause names the first CPU with the worst verdict. */
void each_cpu(struct invocation *run, struct dispatch *dispatch, void (*task)(struct cpu_turn *turn, void *context),
              void *context);
