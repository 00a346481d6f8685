#include "arch/trace.h"

#include "arch/cpu_state.h"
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
    size_t index = __atomic_fetch_add(&trace_count, 1, __ATOMIC_RELAXED);
    if (index < TRACE_ENTRIES_MAX) {
        trace[index] = (struct trace_entry){(uint16_t)this_cpu()->ops.number, (uint16_t)space, address, value};
    } else {
        __atomic_add_fetch(&this_cpu()->untraced_writes, 1, __ATOMIC_RELAXED); /* an NMI may come in between */
    }
}

void trace_print(const struct out *out, struct cpu_state *state)
{
    unsigned cpu = state->ops.number;
    static const char *const spaces[] = {[TRACE_MSR] = "msr", [TRACE_APIC] = "apic", [TRACE_PCI] = "pci"};
    for (size_t i = 0; i < min_u64(trace_count, TRACE_ENTRIES_MAX); i++) {
        const struct trace_entry *entry = &trace[i];
        if (entry->cpu != cpu) {
            continue;
        }
        const struct ibs_register *known = entry->space == TRACE_MSR ? ibs_register_find(entry->address) : NULL;
        out_printf(out, "trace: cpu %u %-4s 0x%08x <- 0x%016lx%s%s\n", cpu, spaces[entry->space], entry->address,
                   entry->value, known ? " " : "", known ? known->name : "");
    }
    if (state->untraced_writes) {
        out_printf(out, "trace: cpu %u made %zu more writes than fit\n", cpu, state->untraced_writes);
    }
    state->untraced_writes = 0;
}

void trace_forget(void)
{
    trace_count = 0;
}
