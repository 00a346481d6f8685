#include "lib/base/symbols.h"

#include "lib/base/out.h"

const struct symbol *symbol_find(const struct image *image, uint64_t address)
{
    address = address_without_alias(address);
    if (address < image->text_start || address >= image->text_end) {
        return NULL;
    }
    size_t low = 0;
    size_t high = image->symbol_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (image->symbols[middle].offset <= address - image->base) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low ? &image->symbols[low - 1] : NULL;
}

const char *symbol_format(const struct image *image, uint64_t address, char text[SYMBOL_TEXT_SIZE])
{
    const struct symbol *symbol = symbol_find(image, address);
    if (symbol) {
        uint64_t offset = address_without_alias(address) - image->base - symbol->offset;
        text_format(text, SYMBOL_TEXT_SIZE, "%s+0x%lx", symbol->name, offset);
    } else {
        text_format(text, SYMBOL_TEXT_SIZE, "0x%lx", address);
    }
    return text;
}
