/* The board's CPUs, through MP Services: finding them, and running steps on them. */
#pragma once

#include "lib/machine.h"

/* Fills the machine's board, and remembers the machine. Without MP Services the board is the boot CPU alone. */
bool cpus_start(struct machine *machine, struct outcome *outcome);

/* Sends every CPU back to firmware, however the run has ended. Call it without the guard. */
void cpus_end(struct machine *machine);

/* As in struct machine. */
bool cpus_gather(const struct cpu_set *cpus, struct outcome *outcome);
void cpus_dismiss(void);
void cpus_run_step(const struct step *step, struct step_end *ends);
void cpus_release_region(struct region *region);

/*
 * The boot CPU runs under the probe's IDT between these two, so that any fault of the probe is reported. It must not
 * while firmware wakes an AP, which is handed the boot CPU's IDT.
 */
void cpus_guard_boot_cpu(void);
void cpus_unguard_boot_cpu(void);
