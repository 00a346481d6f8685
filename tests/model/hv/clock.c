/*
 * The instruction clock. Under -icount every clock in QEMU advances by instructions, so the TSC tells how many the
 * guest ran, and an HPET timer that sends an (intercepted) NMI stops the guest at a chosen one.
 */
#include "tests/model/core/core.h"
#include "tests/model/hv/hv.h"

#define HPET         UINT64_C(0xFED00000)
#define HPET_CONFIG  (HPET + 0x10)
#define HPET_COUNTER (HPET + 0xF0)
#define HPET_ENABLE  BIT(0)
#define NS_PER_HPET  10

#define TIMER_CONFIG     (HPET + 0x100)
#define TIMER_COMPARATOR (HPET + 0x108)
#define TIMER_MSI_DATA   (HPET + 0x110)
#define TIMER_MSI_TARGET (HPET + 0x114)
#define TIMER_ENABLE     BIT(2)
#define TIMER_32_BITS    BIT(8)
#define TIMER_MSI        BIT(14)
#define TIMER_HAS_MSI    BIT(15)
#define MSI_APIC_ID      BITS(19, 12)

#define LONGEST_RUN BIT(26) /* instructions; well within the 32-bit comparator's reach */

struct run {
    struct vmcb *vmcb;
    uint64_t *gprs;
    uint64_t guest_tsc;
    uint64_t alarm_ns; /* added to the TSC at the guest's start, it gives the HPET's time for the alarm */
    volatile uint32_t *comparator;
};

uint64_t world_run(const struct run *run);

static uint64_t hpet_ahead_ns;

static bool counts_instructions(void)
{
    uint32_t first, second;
    __asm__ volatile("rdtsc; mov %%eax, %0; rdtsc" : "=&r"(first), "=&a"(second) : : "rdx");
    return second - first == 2 * NS_PER_INSTRUCTION;
}

bool clock_prepare(void)
{
    if (!counts_instructions() || !(*mmio(TIMER_CONFIG) & TIMER_HAS_MSI))
        return false;
    *mmio(HPET_CONFIG) = HPET_ENABLE;
    uint32_t ticks, low, high;
    __asm__ volatile("mov %3, %0; rdtsc" : "=&r"(ticks), "=a"(low), "=d"(high) : "m"(*mmio(HPET_COUNTER)));
    hpet_ahead_ns = (uint64_t)ticks * NS_PER_HPET - (((uint64_t)high << 32 | low) - NS_PER_INSTRUCTION);
    return true;
}

void clock_aim(const struct cpu *cpu)
{
    *mmio(TIMER_MSI_TARGET) = (uint32_t)(APIC_PAGE | field_make(cpu->apic_id, MSI_APIC_ID));
}

void clock_start(const struct cpu *cpu)
{
    clock_aim(cpu);
    *mmio(TIMER_MSI_DATA) = DELIVERY_NMI;
    *mmio(TIMER_CONFIG) = TIMER_32_BITS | TIMER_MSI;
    *mmio(TIMER_COMPARATOR) = *mmio(HPET_COUNTER) + (uint32_t)(LONGEST_RUN * NS_PER_INSTRUCTION / NS_PER_HPET);
    *mmio(TIMER_CONFIG) = TIMER_32_BITS | TIMER_MSI | TIMER_ENABLE;
}

/* An alarm that is no longer wanted is left to ring: that costs less than to cancel it, and does no harm. */
uint64_t clock_run_guest(struct cpu *cpu, uint64_t limit)
{
    uint32_t no_alarm;
    const struct run run = {
        .vmcb = &cpu->vmcb,
        .gprs = cpu->gprs,
        .guest_tsc = cpu->tsc,
        .alarm_ns = hpet_ahead_ns + min_u64(limit, LONGEST_RUN) * NS_PER_INSTRUCTION - NS_PER_INSTRUCTION / 2,
        .comparator = limit == NEVER ? &no_alarm : mmio(TIMER_COMPARATOR),
    };
    cpu->vmcb.efer |= EFER_SVME; /* an OS may have cleared it */
    cpu->vmcb.rax = cpu->gprs[RAX];
    cpu->vmcb.rsp = cpu->gprs[RSP];
    uint64_t ns = world_run(&run);
    cpu->gprs[RAX] = cpu->vmcb.rax;
    cpu->gprs[RSP] = cpu->vmcb.rsp;
    return ns / NS_PER_INSTRUCTION;
}
