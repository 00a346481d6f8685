/* Waiting in HLT. QEMU skips that time, and a halted CPU does not disturb the clock that all CPUs share. */
#include "tests/model/firmware/firmware.h"
#include "tests/model/hv/hv.h"

#define NS_PER_US 1000
#define LONGEST_SLEEP_US (UINT64_MAX / NS_PER_US)

static void set_alarm(struct cpu *cpu, void *ns)
{
    cpu->sleep_until = ns ? cpu->now + *(const uint64_t *)ns / NS_PER_INSTRUCTION + 1 : 0;
}

void sleep_for(uint64_t microseconds, struct sleeper *sleeper)
{
    uint64_t wanted_ns = min_u64(microseconds, LONGEST_SLEEP_US) * NS_PER_US, start = __builtin_ia32_rdtsc();
    for (uint64_t slept_ns; !sleeper->woken && (slept_ns = __builtin_ia32_rdtsc() - start) < wanted_ns;) {
        uint64_t left_ns = wanted_ns - slept_ns;
        hv_call(set_alarm, &left_ns);
        sleeper->asleep = true;
        __asm__ volatile("hlt" : : : "memory");
    }
    hv_call(set_alarm, NULL);
}
