/* Waiting in HLT. QEMU skips that time. */
#include "tests/model/firmware/firmware.h"
#include "tests/model/hv/hv.h"

#define SNOOZE_INSTRUCTIONS 100
#define LONGEST_SLEEP_US    (UINT64_MAX / NS_PER_US)

/* The exit alone ends a HLT. The alarm goes on ringing, in case it rang just before one. */
static void snooze(struct cpu *cpu)
{
    cpu->alarm_at = cpu->now + SNOOZE_INSTRUCTIONS;
}

static void set_alarm(struct cpu *cpu, void *ns)
{
    cpu->on_alarm = ns ? snooze : NULL;
    if (ns)
        cpu->alarm_at = cpu->now + *(const uint64_t *)ns / NS_PER_INSTRUCTION + SNOOZE_INSTRUCTIONS;
}

void sleep_for(uint64_t microseconds)
{
    uint64_t wanted_ns = min_u64(microseconds, LONGEST_SLEEP_US) * NS_PER_US, start = __builtin_ia32_rdtsc();
    for (uint64_t slept_ns; (slept_ns = __builtin_ia32_rdtsc() - start) < wanted_ns;) {
        uint64_t left_ns = wanted_ns - slept_ns;
        hv_call(set_alarm, &left_ns);
        __asm__ volatile("hlt" : : : "memory");
    }
    hv_call(set_alarm, NULL);
}
