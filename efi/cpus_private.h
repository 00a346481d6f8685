/* What cpus.c, cpus_gather.c and cpus_step.c share. */
#pragma once

#include "arch/worker.h"
#include "efi/mp_services.h"

struct processor {
    struct worker *worker; /* NULL until a step needs it */
    EFI_EVENT returned;    /* firmware signals it when a call that does not block has ended */
    EFI_STATUS loss;       /* why it is not tried again, unless EFI_SUCCESS */
};

struct processors {
    struct board *board;
    const struct image *image;
    struct mp_services *mp;
    struct processor *each;
    bool together;
    bool on_probe_tables;   /* the waiting APs may be */
    struct cpu_set waiting; /* the APs that are at their mailboxes */
};

extern struct processors processors;

/* Allocates the CPU's worker, unless it has one. */
bool cpus_prepare(unsigned cpu, struct outcome *outcome);

/* Waits for these APs to answer their orders. One that hangs is stopped, and gets its `loss`. */
void cpus_await(const struct cpu_set *cpus);

/* Gives every waiting AP an order, and waits. */
void cpus_order_all(enum order order);

/* A step of the platform's own, whose end nobody asks about. */
void cpus_run_on_boot_cpu(void (*body)(const struct cpu_ops *cpu, void *unused));

/* Prints and forgets what the CPUs have written since the last time. */
void cpus_print_trace(void);
