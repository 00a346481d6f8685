/* The characters that a console showed, whatever the encoding of the file that holds them. */
#pragma once

#include "host/io/input.h"
#include "host/log/lava.h"
#include "lib/cli/charset.h"

struct characters {
    struct input *input;
    struct charset_reader reader; /* of `ahead` */
    uint8_t ahead[CHARACTER_BYTES_MAX];
    bool from_lava;
    struct lava lava;
};

void characters_begin(struct characters *characters, struct input *input);

/* The next code point, or EOF. NULs are dropped, so UTF-16 with no byte-order mark reads as ASCII. */
int characters_next(struct characters *characters);
