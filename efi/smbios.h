/* What SMBIOS says of this machine, or "unknown". */
#pragma once

#include <stddef.h>

/* The maker and the product. */
void smbios_board(char *text, size_t size);

/* The firmware's version and date. */
void smbios_bios(char *text, size_t size);
