/* The local APIC of the current CPU, in whichever mode firmware left it. Registers go by their xAPIC offset. */
#pragma once

#include "lib/ibs/route.h"

/* Finds the mode and the address, which the other two use. */
enum apic_mode apic_find(uint64_t *base);

uint32_t apic_read(uint32_t offset);
void apic_write(uint32_t offset, uint32_t value);
