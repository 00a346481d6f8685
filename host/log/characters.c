#include "host/log/characters.h"

#include <ctype.h>
#include <string.h>

#define CODE_POINT_MAX 0x10FFFFU

/* Only a UTF-16 byte-order mark counts: a log may well begin with line noise or NULs. */
void characters_begin(struct characters *characters, struct input *input)
{
    struct charset_reader head = charset_detect(input->head, min_u64(input->head_bytes, sizeof(uint16_t)));
    bool marked = head.size && charset_next(&head) == BYTE_ORDER_MARK;
    *characters = (struct characters){
        .input = input,
        .reader = {.unit_bytes = marked ? head.unit_bytes : 1, .big_endian = head.big_endian},
        .from_lava = input_starts_with(input, LAVA_MAGIC),
    };
}

/* ASCII ends any sequence of UTF-8, so a line from a terminal or a pipe never waits for the next. */
static bool holds_a_character(const struct characters *characters)
{
    const struct charset_reader *reader = &characters->reader;
    if (reader->unit_bytes > 1) {
        return reader->size == reader->unit_bytes;
    }
    return reader->size == CHARACTER_BYTES_MAX || (reader->size && isascii(characters->ahead[reader->size - 1]));
}

static int decode_next(struct characters *characters)
{
    struct charset_reader *reader = &characters->reader;
    for (int byte; !holds_a_character(characters) && (byte = input_byte(characters->input)) != EOF;) {
        characters->ahead[reader->size++] = (uint8_t)byte;
    }
    if (!reader->size) {
        return EOF;
    }
    if (reader->unit_bytes == 1 && reader->size == 1 && isascii(*characters->ahead)) {
        reader->size = 0;
        return *characters->ahead; /* nearly all of a log, so worth a short cut */
    }
    reader->bytes = characters->ahead;
    uint32_t code = charset_next(reader);
    if (reader->size) {
        memmove(characters->ahead, reader->bytes, reader->size);
    }
    return (int)min_u64(code, CODE_POINT_MAX);
}

int characters_next(struct characters *characters)
{
    int character;
    do {
        character = decode_next(characters);
        if (characters->from_lava && character != EOF) {
            character = lava_unwrap(&characters->lava, character);
        }
    } while (character == '\0');
    return character;
}
