#include "host/log/lava.h"

#include "lib/base/parse.h"

#include <string.h>

#define BYTE_DIGITS 2
#define UNIT_DIGITS 4

static const char lead_in[] = "\"lvl\": \"target\", \"msg\": \"";

/* An escaped line feed must not count as a line of the file, so it becomes a carriage return. */
static int unescape(struct lava *lava, int letter)
{
    static const char letters[] = "0abtnfre_";
    static const unsigned char meanings[] = "\0\a\b\t\r\f\r\033 ";
    if (letter == 'x' || letter == 'u') {
        lava->digits_left = letter == 'x' ? BYTE_DIGITS : UNIT_DIGITS;
        lava->code = 0;
        return '\0';
    }
    const char *found = memchr(letters, letter, sizeof letters - 1);
    return found ? meanings[found - letters] : letter;
}

static int take_digit(struct lava *lava, int digit)
{
    lava->code = lava->code * HEXADECIMAL + digit_value((char)digit);
    return --lava->digits_left ? '\0' : (int)min_u64(lava->code, UINT8_MAX);
}

static int take_quoted(struct lava *lava, int character)
{
    if (lava->digits_left) {
        return take_digit(lava, character);
    }
    if (lava->escaped) {
        lava->escaped = false;
        return unescape(lava, character);
    }
    if (character == '"') {
        lava->matched = 0;
        return '\0';
    }
    lava->escaped = character == '\\';
    return lava->escaped ? '\0' : character;
}

int lava_unwrap(struct lava *lava, int character)
{
    if (!lead_in[lava->matched]) {
        return take_quoted(lava, character);
    }
    lava->matched = character == lead_in[lava->matched] ? lava->matched + 1 : character == *lead_in;
    return '\0';
}
