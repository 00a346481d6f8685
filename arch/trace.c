#include "arch/trace.h"

#include "lib/ibs/control.h"

static struct trace_entry *trace;
static size_t trace_count;

void trace_use(struct trace_entry *entries)
{
    trace = entries;
    trace_count = 0;
}

bool trace_is_on(void)
{
    return trace != NULL;
}

void trace_write(enum trace_space space, uint32_t address, uint64_t value)
{
    if (!trace) {
        return;
    }
    size_t index = __atomic_fetch_add(&trace_count, 1, __ATOMIC_RELAXED); /* an NMI may come in between */
    if (index < TRACE_ENTRIES_MAX) {
        trace[index] = (struct trace_entry){space, address, value};
    }
}

void trace_print(const struct out *out, unsigned cpu)
{
    static const char *const spaces[] = {[TRACE_MSR] = "msr", [TRACE_APIC] = "apic", [TRACE_PCI] = "pci"};
    for (size_t i = 0; i < min_u64(trace_count, TRACE_ENTRIES_MAX); i++) {
        const struct trace_entry *entry = &trace[i];
        const struct ibs_register *known = entry->space == TRACE_MSR ? ibs_register_find(entry->address) : NULL;
        out_printf(out, "trace: cpu %u %-4s 0x%08x <- 0x%016lx%s%s\n", cpu, spaces[entry->space], entry->address,
                   entry->value, known ? " " : "", known ? known->name : "");
    }
    if (trace_count > TRACE_ENTRIES_MAX) {
        out_printf(out, "trace: cpu %u made %zu more writes than fit\n", cpu, trace_count - TRACE_ENTRIES_MAX);
    }
    trace_count = 0;
}
