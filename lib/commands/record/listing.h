/* Single records on the console: in full, as perf prints them, or as rows of a table. */
#pragma once

#include "lib/commands/record/take.h"

/* `sample` lies in the take's capture. */
void listing_print_record(const struct take *take, enum ibs_unit unit, const struct sample *sample);

void listing_print_all(const struct take *take);

/* For each unit, the most telling records: `full` of them in full, and the next `rows` as a table. */
void listing_print_some(const struct take *take, size_t full, size_t rows);
