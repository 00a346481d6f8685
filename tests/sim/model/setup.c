/* The model's CPUs, and its lines, which go to standard error. */
#include "tests/model/ibs/pmc.h"
#include "tests/sim/board/space.h"
#include "tests/sim/model/current.h"

#include <stdio.h>
#include <stdlib.h>

#define MISUSES_SHOWN 8

struct cpu *cpus, *current;
unsigned cpu_count;
struct counters counters;

static struct {
    uint64_t gap, count;
    uint64_t next; /* the record that is to be odd */
    int second_looks;
} lone_odd;

void model_note_second_look(bool begins)
{
    lone_odd.second_looks += begins ? 1 : -1;
}

void ration_odd_records(void)
{
    if (!lone_odd.gap) {
        return;
    }
    if (samples_taken() > lone_odd.next) {
        lone_odd.count += config.design.odd_odds;
        lone_odd.next += lone_odd.gap + between(0, lone_odd.gap / 2);
    }
    config.design.odd_odds = samples_taken() == lone_odd.next && !lone_odd.second_looks;
}

bool model_open(const char *options, uint64_t odd_gap)
{
    static struct cpu all[BOARD_CPUS_MAX];
    cpus = all;
    cpu_count = (unsigned)shape.cpus;
    for (unsigned i = 0; i < cpu_count; i++) {
        struct position position = shape_position(i);
        cpus[i].index = i;
        cpus[i].apic_id = position.apic_id;
        cpus[i].core = position.core;
        cpus[i].ccx = position.ccx;
        cpus[i].node = position.node;
        cpus[i].socket = position.socket;
        cpus[i].is_boot_cpu = cpus[i].busy = i == 0;
        cpus[i].now = 1; /* an NMI that is due at 0 is none */
    }
    if (!options_apply(span_of(options))) {
        return false;
    }
    for (unsigned i = 0; i < cpu_count; i++) {
        model_select(i);
        ibs_reset(current);
        mca_reset(current);
        model_init_signal();
    }
    model_select(0);
    lone_odd.gap = odd_gap;
    lone_odd.next = odd_gap ? between(0, odd_gap) : 0;
    return true;
}

void model_select(unsigned cpu)
{
    current = &cpus[cpu];
    space_select(cpu);
}

void model_set_busy(bool busy)
{
    current->busy = busy || current->is_boot_cpu;
}

bool model_has_mishap(enum model_mishap mishap)
{
    if (!config.has_faults || current->is_boot_cpu) {
        return false;
    }
    if (mishap == MISHAP_HANGS_AT_BARRIER) {
        return has_local_fault(current, ap_hangs_at_barrier) && current->nmi.entered_at;
    }
    return mishap == MISHAP_HANGS_ARMED ? has_local_fault(current, ap_hangs_armed) : has_local_fault(current, ap_hangs);
}

struct model_counts model_counts(void)
{
    return (struct model_counts){instructions_run, counters.tags, samples_taken(), lone_odd.count, counters.misuses};
}

void log_line(const char *format, ...)
{
    char text[LOG_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "model: %s\n", text);
}

void log_misuse(const struct cpu *cpu, const char *format, ...)
{
    char text[LOG_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    if (++counters.misuses <= MISUSES_SHOWN) {
        log_line("misuse on cpu %u: %s", cpu->index, text);
    }
}

void log_write(const struct cpu *cpu, const char *space, uint32_t address, uint64_t value)
{
    if (config.log_writes) {
        log_line("write cpu %u %s %08x %016lx%s", cpu->index, space, address, value, cpu->nmi.blocked ? " nmi" : "");
    }
}
