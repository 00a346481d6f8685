/* A program, for people to read. */
#pragma once

#include "lib/program/generate/listing.h"
#include "lib/program/job.h"

/* A `code:` line for each instruction that runs. The one at offset `marked` is pointed out. */
void show_code(const struct listing *listing, uint64_t marked, const struct out *out);

/* `window:` lines for the windows that it uses, and `control:` lines for its events. */
void show_setting(const struct listing *listing, const struct job *job, const struct ibs_cpu *cpu,
                  const struct out *out);

/* By their enums. */
extern const char *const page_size_words[PAGES_1G + 1];
extern const char *const type_words[MEMORY_UC + 1];
extern const char *const reach_words[REACH_OTHER_SOCKET + 1];
