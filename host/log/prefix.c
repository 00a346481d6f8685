#include "host/log/prefix.h"

#include "host/io/scan.h"

#include <ctype.h>
#include <string.h>

void prefix_learn(struct prefix *prefix, const char *line, size_t length)
{
    length = length < sizeof prefix->example ? length : 0;
    memcpy(prefix->example, line, length);
    prefix->example[length] = '\0';
}

/* A run of digits matches any other, and so does a run of letters. Any other character matches itself. */
static int kind_of(char character)
{
    if (isdigit((unsigned char)character)) {
        return '0';
    }
    return isalpha((unsigned char)character) ? 'a' : (unsigned char)character;
}

static const char *skip_run(const char *text)
{
    int kind = kind_of(*text++);
    while (isalnum(kind) && kind_of(*text) == kind) {
        text++;
    }
    return text;
}

/* Blanks within the prefix pad its numbers, so they may come and go. What it ends with has a fixed length. */
const char *prefix_skip(const struct prefix *prefix, const char *line)
{
    const char *example = prefix->example;
    const char *at = line;
    while (*skip_blanks(example) && *skip_run(skip_blanks(example))) {
        example = skip_blanks(example);
        at = skip_blanks(at);
        if (kind_of(*example) != kind_of(*at)) {
            return line;
        }
        example = skip_run(example);
        at = skip_run(at);
    }
    for (; *example && *at; example++, at++) {
        if (kind_of(*example) != kind_of(*at)) {
            return line;
        }
    }
    return *skip_blanks(example) ? line : at;
}
