#include "lib/cli/charset.h"

#define ASCII_END   0x80U
#define REPLACEMENT 0xFFFDU

#define UTF8_TAIL_MASK 0xC0U
#define UTF8_TAIL      0x80U
#define UTF8_TAIL_BITS 6

#define FULL_WIDTH_FIRST 0xFF01U /* a copy of ASCII from '!' to '~' */
#define FULL_WIDTH_LAST  0xFF5EU

static const struct {
    uint16_t first, last;
    char plain;
} look_alikes[] = {
    {'\t', '\t', ' '},
    {'\v', '\f', ' '},
    {0x001A, 0x001A, CHARACTER_INVISIBLE}, /* DOS's end of file */
    {0x0085, 0x0085, '\n'},                /* next line */
    {0x00A0, 0x00A0, ' '},                 /* no-break space */
    {0x00AB, 0x00AB, '"'},                 /* guillemets */
    {0x00BB, 0x00BB, '"'},
    {0x00AD, 0x00AD, CHARACTER_INVISIBLE}, /* soft hyphen */
    {0x2000, 0x200A, ' '},                 /* typesetters' spaces */
    {0x200B, 0x200F, CHARACTER_INVISIBLE}, /* zero-width characters and direction marks */
    {0x2010, 0x2015, '-'},                 /* hyphens, en dash and em dash */
    {0x2018, 0x201B, '\''},                /* curly quotes */
    {0x201C, 0x201F, '"'},
    {0x2028, 0x2029, '\n'},                /* line and paragraph separators */
    {0x202A, 0x202E, CHARACTER_INVISIBLE}, /* direction marks */
    {0x202F, 0x202F, ' '},                 /* narrow no-break space */
    {0x2060, 0x2069, CHARACTER_INVISIBLE}, /* word joiner and direction marks */
    {0x2212, 0x2212, '-'},                 /* minus */
    {0x3000, 0x3000, ' '},                 /* ideographic space */
    {BYTE_ORDER_MARK, BYTE_ORDER_MARK, CHARACTER_INVISIBLE},
};

/* Where Windows-1252 keeps quotes and dashes, and the ellipsis that must not read as U+0085. The rest is Latin-1. */
static const struct {
    uint8_t byte;
    uint16_t code;
} windows_1252[] = {
    {0x82, 0x201A}, {0x84, 0x201E}, {0x85, 0x2026}, {0x91, 0x2018}, {0x92, 0x2019},
    {0x93, 0x201C}, {0x94, 0x201D}, {0x96, 0x2013}, {0x97, 0x2014},
};

uint32_t charset_plain(uint32_t code)
{
    if (code >= FULL_WIDTH_FIRST && code <= FULL_WIDTH_LAST) {
        return code - FULL_WIDTH_FIRST + '!';
    }
    for (size_t i = 0; i < COUNT_OF(look_alikes); i++) {
        if (code >= look_alikes[i].first && code <= look_alikes[i].last) {
            return (uint32_t)look_alikes[i].plain;
        }
    }
    return code;
}

static uint32_t from_windows_1252(uint8_t byte)
{
    for (size_t i = 0; i < COUNT_OF(windows_1252); i++) {
        if (windows_1252[i].byte == byte) {
            return windows_1252[i].code;
        }
    }
    return byte;
}

/* Returns the length of the sequence of two or more bytes that comes next, or 0 if none does. */
static size_t decode_utf8(const struct charset_reader *reader, uint32_t *code)
{
    size_t length = 0;
    while (length <= CHARACTER_BYTES_MAX && (reader->bytes[0] & ASCII_END >> length)) {
        length++;
    }
    if (length < 2 || length > min_u64(CHARACTER_BYTES_MAX, reader->size)) {
        return 0;
    }
    *code = reader->bytes[0] & ((ASCII_END >> length) - 1);
    for (size_t i = 1; i < length; i++) {
        if ((reader->bytes[i] & UTF8_TAIL_MASK) != UTF8_TAIL) {
            return 0;
        }
        *code = *code << UTF8_TAIL_BITS | (reader->bytes[i] & ~UTF8_TAIL_MASK);
    }
    return *code >= ASCII_END ? length : 0;
}

static uint32_t decode_unit(const struct charset_reader *reader)
{
    if (reader->size < reader->unit_bytes) {
        return reader->bytes[0] ? REPLACEMENT : 0; /* the text was cut within a character */
    }
    uint32_t code = 0;
    for (size_t i = 0; i < reader->unit_bytes; i++) {
        code = code << BYTE_BITS | reader->bytes[reader->big_endian ? i : reader->unit_bytes - 1 - i];
    }
    return code;
}

uint32_t charset_next(struct charset_reader *reader)
{
    uint32_t code = 0;
    size_t length = min_u64(reader->unit_bytes, reader->size);
    if (reader->unit_bytes > 1) {
        code = decode_unit(reader);
    } else if ((length = decode_utf8(reader, &code)) == 0) {
        code = from_windows_1252(reader->bytes[0]);
        length = 1;
    }
    reader->bytes += length;
    reader->size -= length;
    return code;
}

/* How many bytes read as printable ASCII. */
static size_t ascii_bytes(struct charset_reader reader)
{
    size_t bytes = 0;
    while (reader.size) {
        bytes += is_printable(charset_next(&reader)) ? reader.unit_bytes : 0;
    }
    return bytes;
}

struct charset_reader charset_detect(const void *bytes, size_t size)
{
    /* UTF-32 comes first, because its little-endian mark begins as UTF-16's does. */
    const struct charset_reader wide[] = {
        {bytes, size, sizeof(uint32_t), false},
        {bytes, size, sizeof(uint32_t), true},
        {bytes, size, sizeof(uint16_t), false},
        {bytes, size, sizeof(uint16_t), true},
    };
    struct charset_reader best = {bytes, size, 1, false};
    for (size_t i = 0; i < COUNT_OF(wide) && size; i++) {
        if (decode_unit(&wide[i]) == BYTE_ORDER_MARK) {
            return wide[i];
        }
        if (ascii_bytes(wide[i]) > ascii_bytes(best)) {
            best = wide[i];
        }
    }
    return best;
}
