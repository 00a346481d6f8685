#include "lib/run/barrier.h"

/* Ends the wait even if the TSC stands still. No CPU pauses in less than a nanosecond. */
#define PAUSES_MAX (BARRIER_SECONDS * UINT64_C(1000000000))

void barrier_break(struct barrier *barrier)
{
    __atomic_store_n(&barrier->broken, true, __ATOMIC_RELEASE);
}

bool barrier_wait(struct barrier *barrier, const struct cpu_ops *cpu)
{
    if (__atomic_load_n(&barrier->broken, __ATOMIC_ACQUIRE)) {
        return false;
    }
    unsigned round = __atomic_load_n(&barrier->round, __ATOMIC_ACQUIRE);
    if (__atomic_add_fetch(&barrier->arrived, 1, __ATOMIC_ACQ_REL) == barrier->parties) {
        __atomic_store_n(&barrier->arrived, 0, __ATOMIC_RELAXED);
        __atomic_store_n(&barrier->round, round + 1, __ATOMIC_RELEASE);
    }
    uint64_t deadline = cpu->ticks() + BARRIER_SECONDS * barrier->ticks_per_second;
    for (uint64_t pauses = 0; __atomic_load_n(&barrier->round, __ATOMIC_ACQUIRE) == round; pauses++) {
        if (__atomic_load_n(&barrier->broken, __ATOMIC_ACQUIRE) || cpu->ticks() > deadline || pauses > PAUSES_MAX) {
            barrier_break(barrier);
            /* The last may have come, and given up afterwards. */
            return __atomic_load_n(&barrier->round, __ATOMIC_ACQUIRE) != round;
        }
        cpu->pause();
    }
    return true;
}
