#include "lib/format/crc32.h"

#define POLYNOMIAL  0xEDB88320U
#define BYTE_VALUES 256

static uint32_t table[BYTE_VALUES];

static void fill_table(void)
{
    for (uint32_t byte = 0; byte < BYTE_VALUES; byte++) {
        uint32_t crc = byte;
        for (unsigned bit = 0; bit < BYTE_BITS; bit++) {
            crc = (crc >> 1) ^ (crc & 1 ? POLYNOMIAL : 0);
        }
        table[byte] = crc;
    }
}

uint32_t crc32_add(uint32_t crc, const char *text, size_t length)
{
    if (!table[BYTE_VALUES - 1]) {
        fill_table();
    }
    crc = ~crc;
    for (size_t i = 0; i < length; i++) {
        crc = (crc >> BYTE_BITS) ^ table[(uint8_t)crc ^ (uint8_t)text[i]];
    }
    return ~crc;
}
