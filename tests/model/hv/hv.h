/* The hypervisor: it runs the firmware as its guest, and stops it wherever the modelled hardware has work to do. */
#pragma once

#include "tests/model/cpu.h"

/* svm.c */

/* Builds the tables that all CPUs share. Returns false without AMD-V and nested paging. */
bool hv_prepare(void);

/* Returns to its caller as a guest. INIT takes a CPU out of the model again. */
void hv_enter(struct cpu *cpu);

/* From the guest: runs `function` inside the model, where nothing interrupts it. */
typedef void hv_function(struct cpu *cpu, void *argument);
void hv_call(hv_function *function, void *argument);

void hv_intercept(struct cpu *cpu, enum exit_code code, bool on);
void hv_intercept_msr(uint32_t msr, bool on);
void hv_intercept_port(uint16_t port, bool on);
void hv_raise_exception(struct cpu *cpu, enum vector vector);

/* paging.c */

/* Builds the identity map, and returns it as the model's own CR3. */
uint64_t paging_prepare(void);

/* Returns a nested CR3 for this CPU: the identity map, less the APIC page. */
uint64_t paging_nested_root(struct cpu *cpu);

enum apic_view {
    APIC_HIDDEN,
    APIC_SHADOW_READ_ONLY,
    APIC_SHADOW
};
void paging_show_apic(struct cpu *cpu, enum apic_view view);

/* clock.c */

/* Returns false unless QEMU has the instruction clock and the HPET that qemu-flags.sh asks for. */
bool clock_prepare(void);

/* Points the alarm at this CPU. The boot CPU has one alarm, and the others take turns with a second. */
void clock_attach(const struct cpu *cpu);
void clock_detach_ap(void);

/* From an AP: rings the boot CPU's alarm, late enough for the AP to have gone back to sleep. */
void clock_wake_boot_cpu(void);

/* Runs the guest to its next exit, which comes after at most `limit` instructions. Returns how many ran. */
uint64_t clock_run_guest(struct cpu *cpu, uint64_t limit);

/* step.c */

/* Makes the next run one instruction long. Returns false if that instruction cannot be stepped. */
bool step_begin(struct cpu *cpu);

/* Ends the step. An instruction that retired is shown to the modelled hardware. */
void step_end(struct cpu *cpu, bool retired);

/* exits.c */

_Noreturn void hv_main(struct cpu *cpu);
_Noreturn void hv_crashed(const uint64_t *frame);
