/* What the probe keeps for one CPU. It begins with that CPU's own IDT, so the IDT register leads to it. */
#pragma once

#include "arch/counters.h"
#include "arch/driver_state.h"
#include "arch/exception.h"
#include "arch/idt.h"
#include "arch/isa.h"
#include "arch/paging.h"
#include "lib/machine.h"

/* Begin with all zero but `ops.number` and `paging.tables`. */
struct cpu_state {
    struct idt_copy idt;
    _Alignas(CACHE_LINE_BYTES) struct driver_state driver;
    struct cpu_ops ops;
    struct catcher catchers[CATCH_LEVELS];
    struct isa_state isa;
    struct paging_state paging;
    struct counters_state counters;
    uint64_t apic_base;          /* the MSR */
    uint64_t timer_ticks_per_ms; /* of the APIC timer, once it is known to work */
    size_t untraced_writes;      /* for which the trace had no room */

    /* The boot CPU reads this while the step runs, so it has a line of its own. */
    _Alignas(CACHE_LINE_BYTES) unsigned starts;
};

/* Only under the probe's IDT. Safe in an NMI. */
static inline struct cpu_state *this_cpu(void)
{
    return (struct cpu_state *)idt_current().base;
}
