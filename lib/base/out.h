/* Formatted text, to the console, a file or a string. Lines end in a bare "\n". */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define LINE_COLUMNS 79 /* some terminal drivers wrap by themselves at column 80 */

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

struct out {
    void (*write)(void *context, const char *text, size_t length);
    void *context;
};

void out_text(const struct out *out, const char *text);

/*
 * A subset of printf: the flags '-' and (unsigned only) '0', a width and a precision (both may be '*'), the sizes 'l'
 * and 'z', and %c %d %u %x %s %%. Every target is LP64, so a uint64_t prints with %lu or %lx.
 */
void out_printf(const struct out *out, const char *format, ...) PRINTF_LIKE(2, 3);
void out_vprintf(const struct out *out, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* How much of `text` goes on a line of `room` columns: up to a newline or a space. A longer word is cut. */
size_t text_line_length(const char *text, size_t room);

/* Prints `text` as whole lines of at most LINE_COLUMNS, broken at spaces and newlines, each begun by `prefix`. */
void out_wrapped(const struct out *out, const char *prefix, const char *text);

/* As snprintf, but returns the length that was stored. */
size_t text_format(char *to, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
size_t text_vformat(char *to, size_t size, const char *format, va_list arguments) PRINTF_LIKE(3, 0);

/* Adds to the string that `to` already holds. */
void text_append(char *to, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
void text_vappend(char *to, size_t size, const char *format, va_list arguments) PRINTF_LIKE(3, 0);
