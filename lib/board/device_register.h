/* A device register that loads may read at will. */
#pragma once

#include "lib/board/physical.h"

/* The HPET's capabilities, or else the vendor id of the first device in ECAM; 0 if ACPI lists neither. */
uint64_t device_register_find(const struct physical_memory *memory, uint64_t root_pointer);
