#include "lib/base/parse.h"

#include "lib/base/text.h"

#define NEAR_LENGTH_MAX  32 /* a longer word is near no name */
#define LETTERS_PER_SLIP 3
#define SLIPS_MAX        2

char lower_case(char character)
{
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

struct span span_of(const char *text)
{
    return (struct span){text, text_length(text)};
}

struct span span_after(struct span span, size_t count)
{
    return (struct span){span.text + count, span.length - count};
}

bool span_starts_with(struct span span, const char *prefix)
{
    for (size_t i = 0; prefix[i]; i++) {
        if (i == span.length || lower_case(span.text[i]) != lower_case(prefix[i])) {
            return false;
        }
    }
    return true;
}

bool span_is(struct span span, const char *name)
{
    return span.length == text_length(name) && span_starts_with(span, name);
}

bool span_ends_with(struct span span, const char *suffix)
{
    size_t length = text_length(suffix);
    return span.length >= length && span_is(span_after(span, span.length - length), suffix);
}

struct span span_cut(struct span *rest, char separator)
{
    struct span piece = {rest->text, 0};
    while (piece.length < rest->length && piece.text[piece.length] != separator) {
        piece.length++;
    }
    *rest = piece.length < rest->length ? span_after(*rest, piece.length + 1) : (struct span){NULL, 0};
    while (span_starts_with(piece, " ")) {
        piece = span_after(piece, 1);
    }
    while (span_ends_with(piece, " ")) {
        piece.length--;
    }
    return piece;
}

unsigned digit_value(char character)
{
    char letter = lower_case(character);
    if (letter >= 'a' && letter <= 'f') {
        return DECIMAL + (unsigned)(letter - 'a');
    }
    return is_digit(character) ? (unsigned)(character - '0') : HEXADECIMAL;
}

bool span_number(struct span span, uint64_t *value)
{
    unsigned base = DECIMAL;
    if (span_starts_with(span, "0x")) {
        base = HEXADECIMAL;
        span = span_after(span, text_length("0x"));
    }
    *value = 0;
    for (size_t i = 0; i < span.length; i++) {
        unsigned digit = digit_value(span.text[i]);
        if (digit >= base || *value > (UINT64_MAX - digit) / base) {
            return false;
        }
        *value = *value * base + digit;
    }
    return span.length > 0;
}

bool span_number_in(struct span span, const char *what, uint64_t min, uint64_t max, uint64_t *value,
                    struct outcome *outcome)
{
    if (span_number(span, value) && *value >= min && *value <= max) {
        return true;
    }
    return outcome_set(outcome, VERDICT_ERROR, "%s must be a number from %lu to %lu, not '%.*s'", what, min, max,
                       SPAN_ARGS(span));
}

/* How many characters must be added, dropped, changed or swapped with a neighbour to turn `a` into `b`. */
static size_t edits_between(struct span a, struct span b)
{
    uint8_t edits[NEAR_LENGTH_MAX + 1][NEAR_LENGTH_MAX + 1]; /* between the first i of `a` and the first j of `b` */
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            size_t least = i + j;
            if (i && j) {
                bool same = lower_case(a.text[i - 1]) == lower_case(b.text[j - 1]);
                least = min_u64(min_u64(edits[i - 1][j], edits[i][j - 1]) + 1, edits[i - 1][j - 1] + (same ? 0U : 1U));
            }
            if (i > 1 && j > 1 && lower_case(a.text[i - 1]) == lower_case(b.text[j - 2]) &&
                lower_case(a.text[i - 2]) == lower_case(b.text[j - 1])) {
                least = min_u64(least, edits[i - 2][j - 2] + 1U);
            }
            edits[i][j] = (uint8_t)least;
        }
    }
    return edits[a.length][b.length];
}

static struct span without_dashes(struct span span)
{
    while (span_starts_with(span, "-")) {
        span = span_after(span, 1);
    }
    return span;
}

bool choice_offer(struct choice *choice, const char *name)
{
    if (span_is(choice->word, name)) {
        return true;
    }
    text_append(choice->allowed, sizeof choice->allowed, "%s%s", *choice->allowed ? ", " : "", name);

    struct span typed = without_dashes(choice->word);
    struct span meant = without_dashes(span_of(name));
    if (typed.length <= NEAR_LENGTH_MAX && meant.length <= NEAR_LENGTH_MAX) {
        size_t edits = edits_between(typed, meant);
        bool near = edits <= min_u64(typed.length / LETTERS_PER_SLIP, SLIPS_MAX);
        if (near && (!choice->nearest || edits < choice->nearest_edits)) {
            choice->nearest = name;
            choice->nearest_edits = edits;
        }
    }
    return false;
}

bool choice_refuse(const struct choice *choice, const char *what, struct outcome *outcome)
{
    if (choice->nearest) {
        return outcome_set(outcome, VERDICT_ERROR, "unknown %s '%.*s'; did you mean '%s'? Allowed: %s", what,
                           SPAN_ARGS(choice->word), choice->nearest, choice->allowed);
    }
    return outcome_set(outcome, VERDICT_ERROR, "unknown %s '%.*s'. Allowed: %s", what, SPAN_ARGS(choice->word),
                       choice->allowed);
}
