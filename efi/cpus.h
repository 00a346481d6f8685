/* The board's CPUs, through MP Services: finding them, and visiting one. */
#pragma once

#include "lib/machine.h"

/* Fills the machine's board, and remembers the machine. Without MP Services the board is the boot CPU alone. */
bool cpus_start(struct machine *machine, struct outcome *outcome);
void cpus_end(struct machine *machine);

/* See machine.visit. */
bool cpus_visit(const struct visit *visit, struct outcome *outcome);

/* The boot CPU runs under the probe's IDT between these two, so that any fault of the probe is reported. */
void cpus_guard_boot_cpu(void);
void cpus_unguard_boot_cpu(void);
