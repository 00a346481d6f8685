/* Cutting a failing program down to what it takes to fail. */
#pragma once

#include "lib/commands/exercise/workers.h"

/* It is too large for a stack. */
struct shrinker {
    struct workers *workers;
    unsigned cpu, symptom;
    struct listing best;      /* the least that has failed so far; begin with the whole program */
    struct symptoms symptoms; /* of that */

    struct listing whole, candidate;
    piece_set kept;
};

/* Ends early, with what it has, at Esc or if the CPU stops. */
void shrink(struct shrinker *shrinker);

/* A test that `best` fails again on a CPU like this one, but for a small chance. */
struct test shrinker_test(const struct shrinker *shrinker);
