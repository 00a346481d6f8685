/* A CPU as the boot CPU directs it: woken for one step, or kept waiting at a mailbox for many. */
#pragma once

#include "arch/cpu_state.h"
#include "arch/step.h"

enum order {
    ORDER_STEP,
    ORDER_FIRMWARE_TABLES, /* so that the identity map may change */
    ORDER_PROBE_TABLES,
    ORDER_LEAVE,
};

/* Begin with all zero but `cpu`. Each side writes a cache line of its own. */
struct worker {
    struct cpu_state *cpu;
    struct step_call call;
    unsigned starts_seen, silent_seconds; /* the boot CPU's account of it */

    _Alignas(CACHE_LINE_BYTES) unsigned posted;
    enum order order;

    _Alignas(CACHE_LINE_BYTES) unsigned answered;
    bool left; /* it has gone back to firmware: as ordered, or after an exception between steps */
};

/* These three run on an AP, from firmware's call to the return. The first two carry out `call`. */
void worker_run_step(struct worker *worker);
void worker_recover(struct worker *worker);
void worker_serve(struct worker *worker);

/* The rest run on the boot CPU. Post an order only once the last is answered. */
void worker_post(struct worker *worker, enum order order);
bool worker_has_answered(const struct worker *worker);

/* Call it once a second while an answer is due. True once the CPU has been silent for STEP_TIMEOUT_SECONDS. */
bool worker_has_hung(struct worker *worker);
