/* An IBS register, field by field. Unlike a record's lines, it shows every field, whether valid or not. */
#pragma once

#include "lib/base/out.h"
#include "lib/ibs/cpu.h"

/* Prints `field:` lines; none for a register that is not one of IBS. */
void msr_print_fields(const struct out *out, const struct ibs_cpu *cpu, uint32_t address, uint64_t value);
