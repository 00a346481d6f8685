/* MSR access that survives #GP: early silicon may advertise a register that it lacks. Needs the probe's IDT. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if the access faulted; a failed read gives 0. */
bool msr_read(uint32_t msr, uint64_t *value);
bool msr_write(uint32_t msr, uint64_t value);

/* For a register that is known to exist. */
static inline uint64_t msr_value(uint32_t msr)
{
    uint64_t value;
    msr_read(msr, &value);
    return value;
}

/* For the exception handler: where to go on after a #GP at `rip`, or 0 if it was none of these accesses. */
uint64_t msr_fault_resume(uint64_t rip);
