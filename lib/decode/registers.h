/* A record's registers by number, as they stand in struct op_regs or struct fetch_regs. */
#pragma once

#include "lib/ibs/sample.h"

#define SAMPLE_REGISTERS (sizeof(struct op_regs) / sizeof(uint64_t))

static inline size_t unit_register_count(enum ibs_unit unit)
{
    return unit == UNIT_OP ? SAMPLE_REGISTERS : sizeof(struct fetch_regs) / sizeof(uint64_t);
}

static inline uint64_t sample_register(const struct sample *sample, size_t number)
{
    uint64_t value;
    __builtin_memcpy(&value, (const char *)sample + number * sizeof value, sizeof value);
    return value;
}

static inline void sample_set_register(struct sample *sample, size_t number, uint64_t value)
{
    __builtin_memcpy((char *)sample + number * sizeof value, &value, sizeof value);
}
