/* cmocka, and assertions on text and outcomes that show what they found. */
#pragma once

#include "lib/base/outcome.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

/* Defines a test that has no use for cmocka's state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

#define PRINTED_SIZE 16384

/* Collects what is printed to `out`. */
struct printed {
    struct out out;
    char text[PRINTED_SIZE];
};

/* Empties it, and returns its `out`. */
const struct out *printed_start(struct printed *printed);

void expect_contains(const char *text, const char *part);

/* The cause must contain `part`. */
void expect_outcome(const struct outcome *outcome, enum verdict verdict, const char *part);

/* Fails on a line of more than LINE_COLUMNS. Returns the number of lines. */
size_t expect_narrow_lines(const char *text);
