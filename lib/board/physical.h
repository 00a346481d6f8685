/* Reading the firmware's tables, whose pointers and lengths may be wrong and whose fields are not aligned. */
#pragma once

#include "lib/base/bits.h"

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
