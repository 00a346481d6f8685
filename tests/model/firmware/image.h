/* What the firmware knows of a loaded program. */
#pragma once

#include "lib/base/parse.h"

#include <efi.h>

#define COMMAND_BYTES 2048

/* NULL if `handle` is no image. */
EFI_LOADED_IMAGE *image_of(const EFI_SYSTEM_TABLE *table, EFI_HANDLE handle);

/* Copies the program's command line to `text`. The span's text is NULL if it does not fit. */
struct span command_line(const EFI_SYSTEM_TABLE *table, EFI_HANDLE handle, char text[COMMAND_BYTES]);
