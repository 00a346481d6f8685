#include "host/log/lines.h"

#include <ctype.h>
#include <string.h>

#define ESCAPE           0x1B
#define DELETE           0x7F
#define NO_BREAK_SPACE   0xA0
#define ZERO_WIDTH_SPACE 0x200B
#define END_OF_FILE_MARK 0x1A /* DOS */
#define XON              0x11
#define XOFF             0x13
#define SHIFT_OUT        0x0E
#define SHIFT_IN         0x0F
#define SEQUENCE_MAX     256 /* of an escape sequence's characters */

/* How an editor or a pager shows a carriage return, and so how one is pasted. */
#define SHOWN_RETURN "^M"

void lines_begin(struct lines *lines, struct input *input)
{
    *lines = (struct lines){0};
    characters_begin(&lines->characters, input);
}

static int next_character(struct lines *lines)
{
    int character = characters_next(&lines->characters);
    lines->line_feeds += character == '\n';
    lines->returns += character == '\r';
    return character;
}

static bool ends_line(int character)
{
    return character == '\n' || character == '\r' || character == EOF;
}

/* After ESC [. Some consoles move the cursor in place of a line end or of spaces; the rest only decorate. */
static int read_control_sequence(struct lines *lines)
{
    bool in_column = false;
    bool past_first_column = false;
    int previous = '0';
    int character = next_character(lines);
    for (; character >= ' ' && character < '@'; previous = character, character = next_character(lines)) {
        if (in_column && (character > '1' || previous == '1')) {
            past_first_column = true;
        }
        in_column |= character == ';';
    }
    if ((character == 'H' || character == 'f') && !past_first_column) {
        return '\r';
    }
    if (character == 'C') {
        return ' ';
    }
    return ends_line(character) ? character : '\0';
}

/* Returns the character that the sequence amounts to, or 0. No sequence goes on past the end of its line. */
static int read_escape_sequence(struct lines *lines)
{
    int character = next_character(lines);
    if (character == '[') {
        return read_control_sequence(lines);
    }
    if (character == ']') {
        for (int i = 0; i < SEQUENCE_MAX && !ends_line(character) && character != '\a' && character != '\\'; i++) {
            character = next_character(lines);
        }
    }
    while (character >= ' ' && character < '0') {
        character = next_character(lines);
    }
    return ends_line(character) ? character : '\0';
}

static bool is_invisible(int character)
{
    static const int invisible[] = {
        '\0', '\a', '\f', XON, XOFF, SHIFT_OUT, SHIFT_IN, END_OF_FILE_MARK, BYTE_ORDER_MARK, ZERO_WIDTH_SPACE};
    for (size_t i = 0; i < COUNT_OF(invisible); i++) {
        if (character == invisible[i]) {
            return true;
        }
    }
    return false;
}

/* The probe's text may stand at either end of an overlong line. */
static void append(struct line *line, char character)
{
    const size_t part = LINE_SIZE / 4;
    if (line->length == LINE_SIZE - 1) {
        line->text[part] = GARBLED;
        memmove(line->text + part + 1, line->text + line->length - part, part);
        line->length = 2 * part + 1;
    }
    line->text[line->length++] = character;
}

static void type(struct line *line, int character)
{
    if ((character >= ' ' && character < DELETE) || character == '\t') {
        append(line, (char)character);
    } else if (character == NO_BREAK_SPACE) {
        append(line, ' ');
    } else if (character == '\b') {
        line->length -= line->length > 0;
    } else if (!is_invisible(character)) {
        append(line, GARBLED);
    }
}

static void drop_shown_returns(struct line *line)
{
    const size_t length = strlen(SHOWN_RETURN);
    while (line->length >= length && memcmp(line->text + line->length - length, SHOWN_RETURN, length) == 0) {
        line->length -= length;
    }
}

bool lines_next(struct lines *lines, struct line *line)
{
    line->length = 0;
    for (;;) {
        /* Numbered as an editor would: by line feeds, unless the file has none. */
        line->number = 1 + (lines->line_feeds ? lines->line_feeds : lines->returns);
        int character = next_character(lines);
        if (character == ESCAPE) {
            character = read_escape_sequence(lines);
        }
        if (!ends_line(character)) {
            type(line, character);
            continue;
        }
        drop_shown_returns(line);
        if (line->length || character == EOF) {
            line->text[line->length] = '\0';
            return line->length > 0;
        }
    }
}
