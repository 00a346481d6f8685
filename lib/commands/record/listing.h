/* Single records on the console: in full, as perf prints them, or as rows of a table. */
#pragma once

#include "lib/commands/record/participant.h"

struct listing {
    const struct participant *of;
    const struct machine *machine;
    const struct out *out;
};

void listing_print_all(const struct listing *listing);

/* For each unit, the most telling records: `full` of them in full, and the next `rows` as a table. */
void listing_print_some(const struct listing *listing, size_t full, size_t rows);
