#pragma once

#include "lib/base/bits.h"

/* As zlib's crc32: `crc` is that of the text so far, 0 for none. */
uint32_t crc32_add(uint32_t crc, const char *text, size_t length);
