/* The names of the board and its firmware, from SMBIOS. */
#pragma once

#include "lib/board/physical.h"

/* Both take the address of an entry point of version 2 or 3, or 0, and write "unknown" if it tells nothing. */
void smbios_read_board(const struct physical_memory *memory, uint64_t entry_point, char *text, size_t size);
void smbios_read_bios(const struct physical_memory *memory, uint64_t entry_point, char *text, size_t size);
