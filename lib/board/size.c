#include "lib/board/size.h"

#include "lib/base/out.h"
#include "lib/base/text.h"

#define DECIMAL     10U
#define HEXADECIMAL 16U

static const struct {
    char letter;
    char capital;
    uint64_t bytes;
} units[] = {{'g', 'G', GIB}, {'m', 'M', MIB}, {'k', 'K', KIB}};

/* HEXADECIMAL if it is not a digit. */
static unsigned digit_value(char digit)
{
    if (digit >= '0' && digit <= '9') {
        return (unsigned)(digit - '0');
    }
    return digit >= 'a' && digit <= 'f' ? (unsigned)(digit - 'a') + DECIMAL : HEXADECIMAL;
}

/* 0 if it is not a unit. */
static uint64_t unit_bytes(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (text[0] == units[i].letter && (!text[1] || text_equal(text + 1, "b") || text_equal(text + 1, "ib"))) {
            return units[i].bytes;
        }
    }
    return !text[0];
}

bool size_parse(const char *text, uint64_t *bytes)
{
    unsigned radix = DECIMAL;
    if (text_starts_with(text, "0x")) {
        radix = HEXADECIMAL;
        text += text_length("0x");
    }
    const char *first = text;
    uint64_t number = 0;
    for (; digit_value(*text) < radix; text++) {
        if (__builtin_mul_overflow(number, radix, &number) ||
            __builtin_add_overflow(number, digit_value(*text), &number)) {
            return false;
        }
    }
    return text != first && unit_bytes(text) && !__builtin_mul_overflow(number, unit_bytes(text), bytes);
}

const char *size_format(uint64_t bytes, char text[SIZE_TEXT_SIZE])
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (bytes && bytes % units[i].bytes == 0) {
            text_format(text, SIZE_TEXT_SIZE, "%lu%c", bytes / units[i].bytes, units[i].capital);
            return text;
        }
    }
    text_format(text, SIZE_TEXT_SIZE, "%lu", bytes);
    return text;
}
