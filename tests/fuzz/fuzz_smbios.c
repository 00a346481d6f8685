/* The input is physical memory with an SMBIOS entry point at address 1. */
#include "lib/board/smbios.h"

#include <assert.h>

#define ENTRY_POINT_AT 1
#define TEXT_SIZE      40

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_printable(const char *text)
{
    assert(*text);
    for (; *text; text++) {
        assert(*text >= ' ' && *text <= '~');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct physical_memory memory = {(uintptr_t)data, size};
    char text[TEXT_SIZE];
    smbios_read_board(&memory, ENTRY_POINT_AT, text, sizeof text);
    check_printable(text);
    smbios_read_bios(&memory, ENTRY_POINT_AT, text, sizeof text);
    check_printable(text);
    return 0;
}
