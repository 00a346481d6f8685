/* The current CPU's core performance counters. struct cpu_ops describes the operations. */
#pragma once

#include "lib/base/bits.h"

#define COUNTERS_MAX 6U

struct counters_state {
    uint64_t opened; /* a bit for each */
    uint64_t controls[COUNTERS_MAX], counts[COUNTERS_MAX];
    uint64_t enabled_globally; /* the bits that the probe has added to the global control */
};

bool counters_open(uint32_t event, uint32_t unit_mask, unsigned *counter);
uint64_t counters_read(unsigned counter);
void counters_restore(void);
