/* What the probe keeps for one CPU. It begins with that CPU's own IDT, so the IDT register leads to it. */
#pragma once

#include "arch/counters.h"
#include "arch/driver_state.h"
#include "arch/exception.h"
#include "arch/idt.h"
#include "arch/isa.h"
#include "arch/paging.h"
#include "lib/machine.h"

/* Begin with all zero but `ops.number` and `paging.tables`. nmi_entry.asm knows the order. */
struct cpu_state {
    struct idt_copy idt;
    unsigned starts; /* the boot CPU reads it during a step, so its cache line holds nothing else that is in use */
    _Alignas(CACHE_LINE_BYTES) struct driver_state driver;
    struct cpu_ops ops;
    struct catcher catchers[CATCH_LEVELS];
    struct isa_state isa;
    struct paging_state paging;
    struct counters_state counters;
    uint64_t apic_base;          /* the MSR */
    uint64_t timer_ticks_per_ms; /* of the APIC timer, once it is known to work */
    size_t untraced_writes;      /* for which the trace had no room */
};

/* Only under the probe's IDT. Safe in an NMI. */
static inline struct cpu_state *this_cpu(void)
{
    return (struct cpu_state *)idt_current().base;
}
