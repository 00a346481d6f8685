/* The lines of a saved console, less its escape sequences, its kind of line end and LAVA's wrapping. */
#pragma once

#include "host/io/input.h"
#include "host/log/lava.h"

#define LINE_SIZE 2048

/* Stands for anything that the probe cannot have printed. */
#define GARBLED '\x7F'

/* Set `input`, and zero the rest. */
struct lines {
    struct input *input;
    uint64_t line_feeds, returns;
    bool in_lava; /* until the next line feed */
    struct lava lava;

    uint64_t number;
    size_t length;
    char text[LINE_SIZE];
};

/* Reads the next line that is not empty; one that is too long comes in pieces. False at the end of the input. */
bool lines_next(struct lines *lines);
