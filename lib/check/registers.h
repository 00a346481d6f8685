/* Steps for the checks that drive registers themselves. Each reports its own failure and returns false. */
#pragma once

#include "lib/check/finding.h"
#include "lib/ibs/control.h"

bool register_read(const struct cpu_ops *cpu, uint32_t msr, uint64_t *value, struct finding *finding);
bool register_write(const struct cpu_ops *cpu, uint32_t msr, uint64_t value, struct finding *finding);

/* Each of `bits` reads back alone, and then they are all cleared. None of them may enable a unit. */
bool register_walk(const struct cpu_ops *cpu, uint32_t msr, uint64_t bits, struct finding *finding);

/* `bits` if the CPU has the capability, otherwise 0. */
uint64_t bits_with(const struct cpu_ops *cpu, uint32_t cap, uint64_t bits);

/* Arms the trial's unit with its interrupt masked, calls `steps`, and stops the unit again. */
void with_polled_unit(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding,
                      void (*steps)(const struct cpu_ops *, struct evidence *, struct finding *));

/* Works until the trial's unit sets Val, or for as long as one record may take. `ctl` is the last value read. */
bool work_until_valid(const struct cpu_ops *cpu, struct evidence *trial, uint64_t *ctl, struct finding *finding);

/* Works for several periods, after which Val must still be clear. */
bool stays_quiet(const struct cpu_ops *cpu, struct evidence *trial, const char *expected, struct finding *finding);
