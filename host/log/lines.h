/* The lines of a saved console, less its escape sequences and its kind of line end. */
#pragma once

#include "host/log/characters.h"

#define LINE_SIZE 2048

/* Stands for anything that the probe cannot have printed. */
#define GARBLED '\x7F'

struct line {
    uint64_t number;
    size_t length;
    char text[LINE_SIZE];
};

struct lines {
    struct characters characters;
    uint64_t line_feeds, returns;
};

void lines_begin(struct lines *lines, struct input *input);

/* The next line that is not empty. One that is too long loses its middle. False at the end of the input. */
bool lines_next(struct lines *lines, struct line *line);
