#include "arch/clock.h"

#include "arch/x86.h"

/* A rate outside these comes from a broken timer. Assuming the highest only makes waits longer. */
#define TICKS_PER_US_MIN 100U
#define TICKS_PER_US_MAX 10000U

/* No CPU reads the counter this often in a microsecond. */
#define READS_PER_US_MAX 1000U

static uint64_t ticks_per_us = TICKS_PER_US_MAX;

uint64_t clock_calibrate(uint64_t ticks, uint32_t microseconds)
{
    uint64_t measured = ticks / microseconds;
    if (measured < TICKS_PER_US_MIN || measured > TICKS_PER_US_MAX) {
        return ticks_per_us * MICROSECONDS_PER_SECOND;
    }
    ticks_per_us = measured + 1;
    return ticks * MICROSECONDS_PER_SECOND / microseconds;
}

uint64_t clock_ticks(void)
{
    return rdtsc();
}

struct deadline clock_deadline(uint32_t microseconds)
{
    return (struct deadline){rdtsc(), microseconds * ticks_per_us, (uint64_t)microseconds * READS_PER_US_MAX};
}

bool clock_passed(struct deadline *deadline)
{
    if (!deadline->reads_left) {
        return true;
    }
    deadline->reads_left--;
    return rdtsc() - deadline->start >= deadline->ticks;
}

void clock_wait_us(uint32_t microseconds)
{
    struct deadline deadline = clock_deadline(microseconds);
    while (!clock_passed(&deadline)) {
    }
}
