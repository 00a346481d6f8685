/* A record of every write to an MSR, the APIC or PCI configuration space, for a hardware designer to read. */
#pragma once

#include "lib/base/out.h"

#include <stdbool.h>
#include <stdint.h>

#define TRACE_ENTRIES_MAX 65536U /* per visit */

enum trace_space {
    TRACE_MSR,
    TRACE_APIC,
    TRACE_PCI
};

struct trace_entry {
    enum trace_space space;
    uint32_t address;
    uint64_t value;
};

/* `entries` has room for TRACE_ENTRIES_MAX. NULL turns tracing off. */
void trace_use(struct trace_entry *entries);
bool trace_is_on(void);

/* Safe in an NMI. */
void trace_write(enum trace_space space, uint32_t address, uint64_t value);

/* Prints and forgets what the last visit wrote. */
void trace_print(const struct out *out, unsigned cpu);
