/*
 * What a console logger puts before each line, mostly a timestamp. There are too many kinds to list, so its shape is
 * learnt from a line whose own text is known.
 */
#pragma once

#include <stddef.h>

#define PREFIX_SIZE 128

/* All zero is no prefix. */
struct prefix {
    char example[PREFIX_SIZE];
};

void prefix_learn(struct prefix *prefix, const char *line, size_t length);

/* What follows the prefix, or all of `line` if it does not begin with one of that shape. */
const char *prefix_skip(const struct prefix *prefix, const char *line);
