/* A visit, on the CPU that it is for: take the CPU over, run the body, and leave the CPU as it was found. */
#pragma once

#include "arch/exception.h"
#include "lib/machine.h"

struct visit_call {
    const struct visit *visit;
    const struct image *image;
    struct outcome outcome; /* of the cleanup */
    struct fault fault;
};

void visit_run(struct visit_call *call);

/* Only the cleanup, for a CPU that firmware reset in the middle of visit_run. */
void visit_recover(struct visit_call *call);

/* On the boot CPU, after such a reset: drops whatever is still remembered of that CPU. */
void visit_forget(void);
