/* The lines of a saved console session, less its encoding, its escape sequences and its kind of line end. */
#pragma once

#include "host/io/input.h"

#define LINE_SIZE 2048

/* Stands for anything that the probe cannot have printed. */
#define GARBLED '\x7F'

struct line {
    uint64_t number;
    size_t length;
    char text[LINE_SIZE];
};

enum encoding {
    ENCODING_BYTES, /* ASCII or UTF-8; as NULs are dropped, also UTF-16 with no byte-order mark */
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
};

struct lines {
    struct input *input;
    enum encoding encoding;
    int put_back; /* a byte, or EOF for none */
    uint64_t line_feeds, returns;
};

void lines_begin(struct lines *lines, struct input *input);

/* The next line that is not empty. One that is too long loses its middle. False at the end of the input. */
bool lines_next(struct lines *lines, struct line *line);
