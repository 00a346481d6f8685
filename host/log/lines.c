#include "host/log/lines.h"

#include <ctype.h>
#include <string.h>

#define ESCAPE       0x1B
#define SEQUENCE_MAX 256 /* of an escape sequence's characters */

/* The probe prints ASCII, so without NULs and these marks, UTF-8, UTF-16 and any mix of them read alike. */
static const struct {
    const char *bytes, *meaning;
} marks[] = {
    {"\xEF\xBB\xBF", ""}, {"\xFF\xFE", ""},  {"\xFE\xFF", ""}, /* byte-order marks */
    {"\xE2\x80\x8B", ""}, {"\xC2\xA0", " "}, {"\xA0", " "},    /* the spaces of text pasted from a web page */
};

/* The bell, the form feed, shift out and in, XON, XOFF, and DOS's end of file. */
static const char invisible[] = "\a\f\x0E\x0F\x11\x13\x1A";

static int next_byte(struct lines *lines)
{
    int byte;
    do {
        byte = input_byte(lines->input);
        lines->line_feeds += byte == '\n';
        lines->returns += byte == '\r';
        lines->in_lava &= byte != '\n' && byte != EOF;
        byte = lines->in_lava && byte ? lava_unwrap(&lines->lava, byte) : byte;
    } while (byte == '\0');
    return byte;
}

static bool ends_line(int byte)
{
    return byte == '\n' || byte == '\r' || byte == EOF;
}

/* After ESC [. Some consoles move the cursor in place of a line end or of spaces; the rest only decorate. */
static int read_control_sequence(struct lines *lines)
{
    bool in_column = false;
    bool past_first_column = false;
    int byte = next_byte(lines);
    for (int previous = '0'; byte >= ' ' && byte < '@'; previous = byte, byte = next_byte(lines)) {
        past_first_column |= in_column && (byte > '1' || previous == '1');
        in_column |= byte == ';';
    }
    if ((byte == 'H' || byte == 'f') && !past_first_column) {
        return '\r';
    }
    return byte == 'C' ? ' ' : ends_line(byte) ? byte : '\0';
}

/* Returns the character that the sequence amounts to, or 0. No sequence goes on past the end of its line. */
static int read_escape_sequence(struct lines *lines)
{
    int byte = next_byte(lines);
    if (byte == '[') {
        return read_control_sequence(lines);
    }
    if (byte == ']') {
        for (int i = 0; i < SEQUENCE_MAX && !ends_line(byte) && byte != '\a' && byte != '\\'; i++) {
            byte = next_byte(lines);
        }
    }
    while (byte >= ' ' && byte < '0') {
        byte = next_byte(lines);
    }
    return ends_line(byte) ? byte : '\0';
}

/* Only with a shorter text. */
static bool replace_ending(struct lines *lines, const char *ending, const char *with)
{
    size_t length = strlen(ending);
    if (lines->length < length || memcmp(lines->text + lines->length - length, ending, length) != 0) {
        return false;
    }
    lines->length = (size_t)(stpcpy(lines->text + lines->length - length, with) - lines->text);
    return true;
}

static void type(struct lines *lines, int byte)
{
    if (byte == '\b') {
        lines->length -= lines->length > 0;
    } else if (byte >= ' ' || !strchr(invisible, byte)) {
        lines->text[lines->length++] = (char)byte;
    }
    for (size_t i = 0; !isascii(byte) && i < COUNT_OF(marks); i++) {
        replace_ending(lines, marks[i].bytes, marks[i].meaning);
    }
    if (lines->length == strlen(LAVA_MAGIC) && replace_ending(lines, LAVA_MAGIC, "")) {
        lines->in_lava = true;
        lines->lava = (struct lava){0};
    }
}

bool lines_next(struct lines *lines)
{
    int byte = '\0';
    for (lines->length = 0; !lines->length && byte != EOF;) {
        /* Numbered as an editor would: by line feeds, unless the file has none. */
        lines->number = 1 + (lines->line_feeds ? lines->line_feeds : lines->returns);
        while (lines->length < LINE_SIZE - 1) {
            byte = next_byte(lines);
            byte = byte == ESCAPE ? read_escape_sequence(lines) : byte;
            if (ends_line(byte)) {
                break;
            }
            type(lines, byte);
        }
        while (replace_ending(lines, "^M", "")) { /* how a pager shows a carriage return, and so how one is pasted */
        }
    }
    for (char *at = lines->text; at < lines->text + lines->length; at++) {
        if ((*at < ' ' || *at > '~') && *at != '\t') {
            *at = GARBLED;
        }
    }
    lines->text[lines->length] = '\0';
    return lines->length > 0;
}
