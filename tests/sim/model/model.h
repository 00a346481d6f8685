/*
 * The IBS model's own units, on a simulated core. The model and lib/ use some of the same names, so these functions
 * are all that the rest of the simulation can see of it.
 */
#pragma once

#include "lib/base/bits.h"

/*
 * Takes the model's options, as one string of words. False, after saying why, if one is bad. With `odd_gap`, odd
 * records come at least so many records apart, and at most half as many more.
 */
bool model_open(const char *options, uint64_t odd_gap);

/* `odd_gap` makes no odd record during a second look. Each one is then judged as if it were the only one. */
void model_note_second_look(bool begins);

/* The CPU that the rest is about. */
void model_select(unsigned cpu);

/* What firmware and the board do wrong, from the model's switches. */
struct model_board {
    bool refuses_gathering, lacks_mp_services, x2apic;
    uint64_t free_bytes; /* of the pool */

    /* The deepest C-state that ACPI names. */
    bool c_state_by_mwait;
    uint16_t c_state_address, c_state_latency_us;
};

struct model_board model_board(void);

enum model_mishap {
    MISHAP_HANGS_AT_ONCE,
    MISHAP_HANGS_ARMED,
    MISHAP_HANGS_AT_BARRIER
};

bool model_has_mishap(enum model_mishap mishap);

/* Whether it runs a step, or waits for one. */
void model_set_busy(bool busy);

/* What firmware does to an AP to wake it. */
void model_init_signal(void);

/* Reports a misuse if a step has left a unit armed, or has not put something back. */
void model_begin_step(void);
void model_end_step(bool keep_controls);

void model_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t registers[4]);
bool model_access_msr(uint32_t msr, bool write, uint64_t *value);

/* What RDTSC gives a program. It follows the core's cycles, as MPERF does, and not the time on the board. */
uint64_t model_tsc(void);

uint32_t model_read_apic(uint32_t offset);
void model_write_apic(uint32_t offset, uint32_t value);

/*
 * STI with a handler, and CLI with NULL. The handler takes the memory profiler's fixed vector, with interrupts off, and
 * must write the APIC's EOI register. The second function gives the vector that waits for that, or 0.
 */
void model_allow_interrupts(void (*handler)(unsigned vector));
unsigned model_pending_vector(void);

/* Family 10h's choice of LVT entry, on every socket. False if it is locked. */
bool model_set_ibs_control(uint32_t offset, bool valid);

/* What a call begins with, and the tables that its system instructions use. All zero is ring 0 and no handlers. */
struct model_mode {
    uint16_t code_selector, stack_selector;
    bool interrupts_on;
    const uint64_t *gdt;
    size_t gdt_bytes;
    const void *idt;
    uint64_t user_stack, user_stack_bytes, ring_0_stack_top;

    /* The timer: when it interrupts, and taking that, which gives the vector. The third is the probe's handler. */
    uint64_t (*timer_due_ns)(void);
    unsigned (*take_timer)(void);
    void (*watchdog)(void);
};

/* Call it after x86_begin(), and with all zero after the call. */
void model_enter_mode(const struct model_mode *mode);

/*
 * These let instructions pass, which the units count and tag and NMIs interrupt. The first runs the call that the
 * interpreter is set up for, and returns false if it is still running at that time on the board's clock.
 */
bool model_run_program(uint64_t exit, uint64_t deadline_ns);
void model_run_probe(uint64_t instructions);
void model_wait_us(uint64_t microseconds);

/* The three ways to sleep. An interrupt ends each. */
void model_halt_us(uint64_t microseconds);
void model_mwait_us(uint32_t hint, uint64_t microseconds);
void model_read_port_us(uint16_t port, uint64_t microseconds);

struct model_counts {
    uint64_t instructions, tags, records, lone_odd_records, misuses;
};

struct model_counts model_counts(void);

/* Stand-ins for the probe's own instructions, in the image. A program returns to the first. */
extern const uint8_t probe_code[], probe_code_end[], probe_code_return[];

/* The simulation supplies the handler. */
void take_nmi(void);
