/* A step, on the CPU that it is for: run the body, and leave the CPU as it was found. All need the CPU's own IDT. */
#pragma once

#include "arch/exception.h"
#include "lib/machine.h"

/* One CPU's part in a step. */
struct step_call {
    const struct step *step;
    struct board_cpu *place; /* gets its core and CCX */
    struct fault fault;
    struct outcome outcome; /* of the cleanup */
};

/* Call it with interrupts off. It ends on the page tables of paging_enter, which paging_leave takes away. */
void step_run(struct step_call *call);

/* Only the cleanup, for a CPU that firmware reset in the middle of step_run. */
void step_recover(struct step_call *call);
