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

void clock_wait_us(uint32_t microseconds)
{
    uint64_t start = rdtsc();
    uint64_t reads_left = (uint64_t)microseconds * READS_PER_US_MAX;
    while (reads_left && rdtsc() - start < microseconds * ticks_per_us) {
        reads_left--;
    }
}
