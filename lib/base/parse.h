/* Reading what a user typed: pieces of a word, numbers, and names from a fixed set. Letter case never matters. */
#pragma once

#include "lib/base/bits.h"
#include "lib/base/outcome.h"

/* Part of a string; it has no terminator. */
struct span {
    const char *text;
    size_t length;
};

/* The arguments of "%.*s". A long span is cut, so that the rest of a message still fits. */
#define SPAN_SHOWN_MAX  48
#define SPAN_ARGS(span) (int)min_u64((span).length, SPAN_SHOWN_MAX), (span).text

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* HEXADECIMAL for a character that is a digit in neither base. */
unsigned digit_value(char character);

char lower_case(char character);

struct span span_of(const char *text);
bool span_is(struct span span, const char *name);
bool span_starts_with(struct span span, const char *prefix);
bool span_ends_with(struct span span, const char *suffix);

/* What is left after the first `count` characters, of which there must be that many. */
struct span span_after(struct span span, size_t count);

/*
 * Takes what stands before the first `separator` off `rest`, and returns it without surrounding spaces. After the
 * last piece `rest->text` is NULL, so that "a" has one piece and "a," two.
 */
struct span span_cut(struct span *rest, char separator);

/* Decimal, or hexadecimal after 0x. False for anything else, and for more than 64 bits. */
bool span_number(struct span span, uint64_t *value);

/* ERROR, naming `what` and giving the range, unless `span` is a number from `min` to `max`. */
bool span_number_in(struct span span, const char *what, uint64_t min, uint64_t max, uint64_t *value,
                    struct outcome *outcome);

/* A search for one word among names. Set `word`, and offer each name until one matches. */
struct choice {
    struct span word;
    const char *nearest; /* the name that a slip of the fingers most likely stands for, or NULL */
    size_t nearest_edits;
    char allowed[CAUSE_SIZE];
};

/* Whether the word is `name`. */
bool choice_offer(struct choice *choice, const char *name);

/* Sets the ERROR "unknown WHAT 'word'; did you mean 'name'? Allowed: ...", and returns false. */
bool choice_refuse(const struct choice *choice, const char *what, struct outcome *outcome);
