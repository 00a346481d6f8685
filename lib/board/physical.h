/* Reading the firmware's tables, whose pointers and lengths may be wrong and whose fields are not aligned. */
#pragma once

#include "lib/base/bits.h"
#include "lib/base/text.h"

/* Physical address A, if it is below `bytes`, can be read at origin + A. */
struct physical_memory {
    uintptr_t origin;
    uint64_t bytes;
};

/* NULL for address 0, or unless all the bytes can be read. */
static inline const void *physical_view(const struct physical_memory *memory, uint64_t address, uint64_t bytes)
{
    bool inside = address && address <= memory->bytes && bytes <= memory->bytes - address;
    return inside ? (const void *)(memory->origin + address) : NULL;
}

/* ACPI and SMBIOS structures are valid if their bytes add up to 0. */
static inline bool checksum_is_zero(const void *table, size_t bytes)
{
    unsigned sum = 0;
    for (size_t i = 0; i < bytes; i++) {
        sum += ((const uint8_t *)table)[i];
    }
    return (uint8_t)sum == 0;
}
