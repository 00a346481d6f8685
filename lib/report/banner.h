/* The verdict in letters that can be read from across a room. */
#pragma once

#include "lib/base/out.h"

#include <stdbool.h>

#define BANNER_ROWS 7U /* the first and the last are blank */

/* One row of `word`, centred in exactly `columns` characters, with no line end. It has the verdicts' letters only. */
void banner_print_row(const struct out *out, const char *word, unsigned row, size_t columns);
