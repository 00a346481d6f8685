/* An output that keeps what is printed, for tests to search. */
#pragma once

#include "lib/base/out.h"

#include <stdbool.h>

/* Empties the transcript and returns the output that adds to it. */
const struct out *transcript_begin(void);

const char *transcript(void);

/* How often `text` occurs. */
size_t transcript_count(const char *text);

/* Fails the test, showing all of `text`, unless it holds `part`. */
void assert_holds(const char *text, const char *part);
