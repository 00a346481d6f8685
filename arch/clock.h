/* Short waits, by the time stamp counter. */
#pragma once

#include "lib/base/bits.h"

/* Takes the ticks that a known wait took, and returns the ticks per second. */
uint64_t clock_calibrate(uint64_t ticks, uint32_t microseconds);

uint64_t clock_ticks(void);

/* Waits at least this long, and ends even if the counter stands still. */
void clock_wait_us(uint32_t microseconds);
