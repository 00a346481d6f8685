/* The CPUs of a step are coroutines. Each has a clock of its own, and the step takes as long as the slowest. */
#pragma once

#include "lib/machine.h"

enum turns_end {
    TURNS_RETURNED,
    TURNS_ABANDONED,
    TURNS_HUNG
};

/* Runs `function` on all of them together. `ends` is by CPU. */
void turns_run(const struct cpu_set *cpus, void (*function)(void), enum turns_end *ends);

/* The rest is for the CPU whose turn it is. Outside a step, that is the boot CPU. */

unsigned turns_cpu(void);

/* It waits for another CPU. */
void turns_pause(void);

/* It is about to work, and lets the others catch up if need be. Returns the time at which it would count as hung. */
uint64_t turns_work(void);

/* Its time limit begins anew. */
void turns_show_life(void);

_Noreturn void turns_leave(enum turns_end end);
