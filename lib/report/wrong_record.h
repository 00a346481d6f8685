/* A wrong field, in words and in full. */
#pragma once

#include "lib/run/sampler.h"

#define SENTENCE_SIZE 240

/* "DC_LINAD 0x5555aa40 for mov at loads+0x12, in 4K pages". Returns `text`. */
const char *wrong_record_expected(const struct wrong_record *wrong, char text[SENTENCE_SIZE]);

/* "DC_LINAD 0x5555aac0; 2 of 310 fresh records were wrong too". Returns `text`. */
const char *wrong_record_observed(const struct field_result *result, char text[SENTENCE_SIZE]);

/* Prints `record:` with the place, perf's lines, and `ctl2:` where the CPU has it. `prefix` begins every line. */
void wrong_record_print(const struct wrong_record *wrong, const struct image *image, const char *prefix,
                        const struct out *out);
