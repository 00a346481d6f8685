#include "lib/base/out.h"

#include "lib/base/bits.h"
#include "lib/base/text.h"

#define DIGITS_MAX 21 /* of a 64-bit number, with its sign */

struct conversion {
    bool left;
    bool wide;
    char pad;
    size_t width;
    size_t precision;
};

void out_text(const struct out *out, const char *text)
{
    out->write(out->context, text, text_length(text));
}

static void put_padded(const struct out *out, const struct conversion *how, const char *text, size_t length)
{
    if (how->left) {
        out->write(out->context, text, length);
    }
    for (size_t i = length; i < how->width; i++) {
        out->write(out->context, &how->pad, 1);
    }
    if (!how->left) {
        out->write(out->context, text, length);
    }
}

static void put_number(const struct out *out, const struct conversion *how, uint64_t value, unsigned base, bool minus)
{
    char digits[DIGITS_MAX];
    size_t at = sizeof digits;
    do {
        digits[--at] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    if (minus) {
        digits[--at] = '-';
    }
    put_padded(out, how, digits + at, sizeof digits - at);
}

static size_t read_count(const char **format, va_list *arguments)
{
    if (**format == '*') {
        (*format)++;
        return (size_t)va_arg(*arguments, int);
    }
    size_t count = 0;
    for (; **format >= '0' && **format <= '9'; (*format)++) {
        count = count * DECIMAL + (size_t)(**format - '0');
    }
    return count;
}

static struct conversion read_conversion(const char **format, va_list *arguments)
{
    struct conversion how = {.left = **format == '-', .pad = **format == '0' ? '0' : ' ', .precision = SIZE_MAX};
    *format += how.left || how.pad == '0';
    how.width = read_count(format, arguments);
    if (**format == '.') {
        (*format)++;
        how.precision = read_count(format, arguments);
    }
    how.wide = **format == 'l' || **format == 'z';
    *format += how.wide;
    return how;
}

static void put_argument(const struct out *out, const struct conversion *how, char letter, va_list *arguments)
{
    if (letter == 's') {
        const char *text = va_arg(*arguments, const char *);
        size_t length = 0;
        while (length < how->precision && text[length]) {
            length++;
        }
        put_padded(out, how, text, length);
    } else if (letter == 'c') {
        char character = (char)va_arg(*arguments, int);
        put_padded(out, how, &character, 1);
    } else if (letter == 'd') {
        int64_t value = how->wide ? va_arg(*arguments, int64_t) : (int64_t)va_arg(*arguments, int);
        put_number(out, how, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, DECIMAL, value < 0);
    } else if (letter == 'u' || letter == 'x') {
        uint64_t value = how->wide ? va_arg(*arguments, uint64_t) : (uint64_t)va_arg(*arguments, unsigned);
        put_number(out, how, value, letter == 'u' ? DECIMAL : HEXADECIMAL, false);
    } else {
        out->write(out->context, &letter, 1);
    }
}

void out_vprintf(const struct out *out, const char *format, va_list arguments)
{
    va_list rest;
    va_copy(rest, arguments);
    while (*format) {
        const char *plain = format;
        while (*format && *format != '%') {
            format++;
        }
        out->write(out->context, plain, (size_t)(format - plain));
        if (*format) {
            format++;
            struct conversion how = read_conversion(&format, &rest);
            put_argument(out, &how, *format++, &rest);
        }
    }
    va_end(rest);
}

void out_printf(const struct out *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    out_vprintf(out, format, arguments);
    va_end(arguments);
}

size_t text_line_length(const char *text, size_t room)
{
    size_t last_space = 0;
    for (size_t i = 0; i <= room; i++) {
        if (!text[i] || text[i] == '\n') {
            return i;
        }
        if (text[i] == ' ') {
            last_space = i;
        }
    }
    return last_space ? last_space : room;
}

void out_wrapped(const struct out *out, const char *prefix, const char *text)
{
    while (*text) {
        size_t length = text_line_length(text, LINE_COLUMNS - text_length(prefix));
        out_printf(out, "%s%.*s\n", prefix, (int)length, text);
        text += length;
        text += *text == ' ' || *text == '\n';
    }
}

struct string {
    char *text;
    size_t size;
    size_t length;
};

static void string_write(void *context, const char *text, size_t length)
{
    struct string *string = context;
    size_t stored = min_u64(length, string->size - 1 - string->length);
    memcpy(string->text + string->length, text, stored);
    string->length += stored;
}

size_t text_vformat(char *to, size_t size, const char *format, va_list arguments)
{
    struct string string = {to, size, 0};
    out_vprintf(&(struct out){string_write, &string}, format, arguments);
    to[string.length] = '\0';
    return string.length;
}

size_t text_format(char *to, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = text_vformat(to, size, format, arguments);
    va_end(arguments);
    return length;
}

void text_vappend(char *to, size_t size, const char *format, va_list arguments)
{
    size_t used = text_length(to);
    text_vformat(to + used, size - used, format, arguments);
}

void text_append(char *to, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vappend(to, size, format, arguments);
    va_end(arguments);
}
