/* Text as editors and firmware store it, read one character at a time. */
#pragma once

#include "lib/base/bits.h"

/* What charset_plain makes of padding, byte-order marks and other characters of no width. */
#define CHARACTER_INVISIBLE '\0'

#define BYTE_ORDER_MARK     0xFEFFU
#define CHARACTER_BYTES_MAX 4

struct charset_reader {
    const uint8_t *bytes;
    size_t size;       /* of what is left */
    size_t unit_bytes; /* 1 for UTF-8, 2 for UTF-16, 4 for UTF-32 */
    bool big_endian;
};

/* Tells the encoding from the byte-order mark or, without one, by which gives the most ASCII. */
struct charset_reader charset_detect(const void *bytes, size_t size);

/* The next code point; `size` must not be 0. A byte that is not UTF-8 reads as Windows-1252. */
uint32_t charset_next(struct charset_reader *reader);

/*
 * Undoes what word processors, web pages and input methods do to a command line: every dash, quote, space, line end
 * and full-width form becomes its ASCII one. A carriage return, and any character with no such form, stay as they are.
 */
uint32_t charset_plain(uint32_t code);

static inline bool is_printable(uint32_t code)
{
    return code >= ' ' && code <= '~';
}
