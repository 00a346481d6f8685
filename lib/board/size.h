/* Sizes as users write them: 4096, 0x1000, 4K, 64M, 1G. */
#pragma once

#include "lib/base/parse.h"

#define SIZE_TEXT_SIZE 24

/* K, M and G are powers of 1024 and may be followed by B or iB. False on junk or overflow. */
bool size_parse(struct span text, uint64_t *bytes);

/* Uses the largest unit that is exact. Returns `text`. */
const char *size_format(uint64_t bytes, char text[SIZE_TEXT_SIZE]);
