#include "host/io/input.h"

#include <errno.h>
#include <string.h>

#define COPY_BYTES (64 * KIB)

bool input_open(struct input *input, const char *path)
{
    *input = (struct input){.file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb")};
    if (!input->file) {
        return false;
    }
    input->head_bytes = fread(input->head, 1, sizeof input->head, input->file);
    if (ferror(input->file)) {
        int cause = errno;
        input_close(input);
        errno = cause;
        return false;
    }
    return true;
}

void input_close(struct input *input)
{
    if (input->file != stdin) {
        fclose(input->file);
    }
}

bool input_starts_with(const struct input *input, const char *magic)
{
    return strlen(magic) <= input->head_bytes && memcmp(input->head, magic, strlen(magic)) == 0;
}

bool input_make_seekable(struct input *input)
{
    if (fseeko(input->file, 0, SEEK_SET) == 0) {
        return true;
    }
    FILE *copy = tmpfile();
    if (!copy) {
        return false;
    }
    char buffer[COPY_BYTES];
    size_t bytes = input->head_bytes;
    memcpy(buffer, input->head, bytes);
    while (bytes && fwrite(buffer, 1, bytes, copy) == bytes) {
        bytes = fread(buffer, 1, sizeof buffer, input->file);
    }
    bool copied = !ferror(input->file) && !ferror(copy);
    input_close(input);
    input->file = copy;
    return copied && fseeko(copy, 0, SEEK_SET) == 0;
}
