/* Halting the current CPU until its APIC timer wakes it. */
#pragma once

#include "lib/base/bits.h"

/* See cpu_ops.halt_us. Firmware's interrupts stay pending meanwhile, and its timer begins a new period afterwards. */
bool halt_us(uint32_t microseconds);
