/* Splits text into lines and words of printable ASCII. Quotes group, and # starts a comment. */
#pragma once

#include "lib/base/outcome.h"
#include "lib/cli/charset.h"

#define LINE_LENGTH_MAX 2000 /* without its comment; room for a list of every check */

struct word {
    char text[LINE_LENGTH_MAX + 1];
    size_t length; /* above LINE_LENGTH_MAX if the end did not fit */
};

struct word_reader {
    struct charset_reader source;
    bool one_word; /* a shell has split the line already, so spaces and # are part of the word */
};

/*
 * Reads the next word of this line. At the line's end it returns false, and moves on to the next line. A character
 * with no ASCII form or an unclosed quote sets an ERROR, and the word is returned all the same.
 */
bool words_next(struct word_reader *reader, struct word *word, struct outcome *outcome);
