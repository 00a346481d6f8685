/* Comes first in each source of the model's side, to put the simulation in place of the CPUID instruction. */
#pragma once

#define x86_cpuid real_cpuid
#include "tests/model/x86.h"
#undef x86_cpuid

struct cpuid x86_cpuid(uint32_t leaf, uint32_t subleaf);
