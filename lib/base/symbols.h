/* Addresses in the probe's image, as routine+offset. */
#pragma once

#include "lib/base/bits.h"

/* A kernel can run from a second mapping of the image, at its usual address plus this. */
#define HIGH_ALIAS_BASE BITS(63, 47)

#define SYMBOL_TEXT_SIZE 48

struct symbol {
    uint32_t offset; /* from the base of the image */
    const char *name;
};

/* The build generates these from the linked image, sorted by offset. */
extern const struct symbol image_symbols[];
extern const size_t image_symbol_count;

struct image {
    uint64_t base;
    uint64_t text_start;
    uint64_t text_end;
    const struct symbol *symbols;
    size_t symbol_count;
};

static inline uint64_t address_without_alias(uint64_t address)
{
    return address >= HIGH_ALIAS_BASE ? address - HIGH_ALIAS_BASE : address;
}

/* The routine that holds `address`, or NULL outside the image's code. */
const struct symbol *symbol_find(const struct image *image, uint64_t address);

/* Writes "routine+0x1c", or the bare address outside the image's code. Returns `text`. */
const char *symbol_format(const struct image *image, uint64_t address, char text[SYMBOL_TEXT_SIZE]);
