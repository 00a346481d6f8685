#include "lib/cli/load_options.h"

#include "lib/base/parse.h"
#include "lib/base/text.h"

/* EFI_LOAD_OPTION: 32 bits of attributes, the length of the device paths, a description, the paths, and the data. */
#define PATHS_LENGTH_AT 4
#define DESCRIPTION_AT  6

#define WIDE_LENGTH_MIN   2 /* -h */
#define NARROW_LENGTH_MIN 4 /* the shortest command */
#define PLAIN_PER_FOREIGN 5 /* text has at least this many ASCII characters for each other one */

static const uint8_t end_of_paths[] = {0x7F, 0xFF, 0x04, 0x00};

/* How many characters of each kind a text has. */
struct kinds {
    size_t plain, foreign, control;
    bool lower_case_or_space;
};

static void skip(struct charset_reader *text, size_t bytes)
{
    text->bytes += bytes;
    text->size -= bytes;
}

static uint32_t peek(struct charset_reader text)
{
    return charset_next(&text);
}

static void skip_zeros(struct charset_reader *text)
{
    while (text->size && !peek(*text)) {
        charset_next(text);
    }
}

/* Cuts `text` at its terminator, if it has one, and returns what follows from there. */
static struct charset_reader cut_at_terminator(struct charset_reader *text)
{
    struct charset_reader rest = *text;
    while (rest.size && peek(rest)) {
        charset_next(&rest);
    }
    text->size -= rest.size;
    return rest;
}

/* Some firmware passes the whole boot entry, where it should pass only the data at its end. */
static void skip_entry_header(struct charset_reader *text)
{
    if (text->size < DESCRIPTION_AT) {
        return;
    }
    uint16_t paths_length;
    memcpy(&paths_length, text->bytes + PATHS_LENGTH_AT, sizeof paths_length);
    struct charset_reader description = *text;
    skip(&description, DESCRIPTION_AT);
    struct charset_reader rest = cut_at_terminator(&description);
    size_t data_at = sizeof(uint16_t) + paths_length;
    if (paths_length >= sizeof end_of_paths && data_at <= rest.size &&
        memcmp(rest.bytes + data_at - sizeof end_of_paths, end_of_paths, sizeof end_of_paths) == 0) {
        skip(&rest, data_at);
        *text = rest;
    }
}

static struct kinds count_kinds(struct charset_reader text)
{
    struct kinds kinds = {0};
    while (text.size) {
        uint32_t code = charset_plain(charset_next(&text));
        if (is_printable(code) || code == '\n' || code == '\r') {
            kinds.plain++;
        } else if (code > '~') {
            kinds.foreign++;
        } else if (code != CHARACTER_INVISIBLE) {
            kinds.control++;
        }
        kinds.lower_case_or_space |= code == ' ' || (code >= 'a' && code <= 'z');
    }
    return kinds;
}

/* A few foreign letters do not make it junk: a mistyped command must be refused, not ignored. */
static bool is_text(const struct kinds *kinds, size_t length_min)
{
    return !kinds->control && kinds->plain >= max_u64(length_min, kinds->foreign * PLAIN_PER_FOREIGN);
}

/* UTF-16, as it should be. Firmware adds a NUL before it, an odd byte, or a GUID after the terminator. */
static bool find_wide_text(struct charset_reader *text)
{
    text->size -= text->size % sizeof(uint16_t);
    skip_zeros(text);
    cut_at_terminator(text);
    struct kinds kinds = count_kinds(*text);
    bool blank = !text->size || (text->size == sizeof(uint16_t) && peek(*text) == ' ');
    return blank || is_text(&kinds, WIDE_LENGTH_MIN);
}

/* Bytes, as efibootmgr writes without --unicode. Vendors mark their entries with short tags in capitals. */
static bool find_narrow_text(struct charset_reader *text)
{
    text->unit_bytes = 1;
    struct charset_reader rest = cut_at_terminator(text);
    skip_zeros(&rest);
    struct kinds kinds = count_kinds(*text);
    return !rest.size && kinds.lower_case_or_space && is_text(&kinds, NARROW_LENGTH_MIN);
}

bool load_options_text(const void *bytes, size_t size, struct charset_reader *text)
{
    struct charset_reader data = {bytes, bytes ? size : 0, sizeof(uint16_t), false};
    skip_entry_header(&data);
    *text = data;
    if (find_wide_text(text)) {
        return true;
    }
    *text = data;
    return find_narrow_text(text);
}

void load_options_skip_name(struct charset_reader *text, const char *name)
{
    struct charset_reader rest = *text;
    while (*name && rest.size && is_printable(peek(rest)) && lower_case((char)peek(rest)) == lower_case(*name)) {
        charset_next(&rest);
        name++;
    }
    if (!*name && (!rest.size || peek(rest) == ' ')) {
        *text = rest;
    }
}
