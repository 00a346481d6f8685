#include "lib/cli/words.h"

/* The next character, which stays unread. The end of the text reads as the end of a line. */
static uint32_t peek(struct word_reader *reader)
{
    while (reader->source.size) {
        struct charset_reader ahead = reader->source;
        uint32_t code = charset_plain(charset_next(&ahead));
        if (code != CHARACTER_INVISIBLE) {
            return code;
        }
        reader->source = ahead;
    }
    return '\n';
}

static bool take_if(struct word_reader *reader, uint32_t code)
{
    if (peek(reader) != code || !reader->source.size) {
        return false;
    }
    charset_next(&reader->source);
    return true;
}

static bool ends_line(uint32_t code)
{
    return code == '\n' || code == '\r';
}

static bool ends_word(const struct word_reader *reader, uint32_t code)
{
    return ends_line(code) || (!reader->one_word && (code == ' ' || code == '#'));
}

static void skip_rest_of_line(struct word_reader *reader)
{
    while (!ends_line(peek(reader))) {
        charset_next(&reader->source);
    }
    take_if(reader, '\r');
    take_if(reader, '\n');
}

static void append(struct word *word, uint32_t code, struct outcome *outcome)
{
    if (!is_printable(code)) {
        outcome_set(outcome, VERDICT_ERROR, "the character U+%04x is not allowed outside a comment; use plain ASCII",
                    code);
        code = '?';
    }
    if (word->length < LINE_LENGTH_MAX) {
        word->text[word->length] = (char)code;
    }
    word->length++;
}

bool words_next(struct word_reader *reader, struct word *word, struct outcome *outcome)
{
    while (take_if(reader, ' ')) {
    }
    if (ends_word(reader, peek(reader))) {
        skip_rest_of_line(reader);
        return false;
    }
    word->length = 0;
    uint32_t quote = 0;
    for (uint32_t code = peek(reader); quote ? !ends_line(code) : !ends_word(reader, code); code = peek(reader)) {
        charset_next(&reader->source);
        if (code == quote) {
            quote = 0;
        } else if (!quote && (code == '"' || code == '\'')) {
            quote = code;
        } else {
            append(word, code, outcome);
        }
    }
    word->text[min_u64(word->length, LINE_LENGTH_MAX)] = '\0';
    if (quote) {
        outcome_set(outcome, VERDICT_ERROR, "the quote %c is not closed", (char)quote);
    }
    return true;
}
