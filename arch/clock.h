/* Short waits, by the time stamp counter. */
#pragma once

#include "lib/base/bits.h"

/* Takes the ticks that a known wait took, and returns the ticks per second. */
uint64_t clock_calibrate(uint64_t ticks, uint32_t microseconds);

uint64_t clock_ticks(void);

/* It passes even if the counter stands still. */
struct deadline {
    uint64_t start, ticks, reads_left;
};

struct deadline clock_deadline(uint32_t microseconds);
bool clock_passed(struct deadline *deadline);

/* Waits at least this long. */
void clock_wait_us(uint32_t microseconds);
