/* A file, pipe or terminal being read. Its first bytes are looked at before anything is consumed. */
#pragma once

#include "lib/base/bits.h"

#include <stdio.h>

#define INPUT_HEAD_BYTES 16

struct input {
    FILE *file;
    char head[INPUT_HEAD_BYTES];
    size_t head_bytes;
    size_t head_used;
};

/* "-" is standard input. On failure, errno says why. */
bool input_open(struct input *input, const char *path);
void input_close(struct input *input);

bool input_starts_with(const struct input *input, const char *magic);

/* Makes input->file one that can seek, at its start. A pipe is copied to a temporary file for that. */
bool input_make_seekable(struct input *input);

/* The next byte, or EOF. */
static inline int input_byte(struct input *input)
{
    return input->head_used < input->head_bytes ? (uint8_t)input->head[input->head_used++] : getc_unlocked(input->file);
}
