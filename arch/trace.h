/* A record of every write to an MSR, the APIC or PCI configuration space, for a hardware designer to read. */
#pragma once

#include "lib/base/out.h"

#include <stdbool.h>
#include <stdint.h>

#define TRACE_ENTRIES_MAX 65536U /* of one step, on all its CPUs */

enum trace_space {
    TRACE_MSR,
    TRACE_APIC,
    TRACE_PCI
};

struct trace_entry {
    uint16_t cpu;
    uint16_t space;
    uint32_t address;
    uint64_t value;
};

/* `entries` has room for TRACE_ENTRIES_MAX. NULL turns tracing off. */
void trace_use(struct trace_entry *entries);
bool trace_is_on(void);

/* Safe in an NMI. */
void trace_write(enum trace_space space, uint32_t address, uint64_t value);

struct cpu_state;

/* Between steps: print what each CPU wrote, and then forget it all. */
void trace_print(const struct out *out, struct cpu_state *state);
void trace_forget(void);
