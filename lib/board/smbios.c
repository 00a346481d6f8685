#include "lib/board/smbios.h"

#include "lib/base/parse.h"
#include "lib/base/text.h"

#define TABLE_BYTES_MAX MIB /* no more of a table is read */
#define STRING_SIZE     65

#define TYPE_BIOS      0
#define TYPE_SYSTEM    1
#define TYPE_BASEBOARD 2
#define TYPE_END       127

/* Offsets in a structure. Each of the last four holds the number of one of the strings that follow it. */
#define FIELD_TYPE         0
#define FIELD_LENGTH       1
#define HEADER_BYTES       4
#define FIELD_MAKER        4
#define FIELD_PRODUCT      5
#define FIELD_BIOS_VERSION 5
#define FIELD_BIOS_DATE    8

struct __attribute__((packed)) entry_point_2 {
    char anchor[4];
    uint8_t other_fields[18];
    uint16_t table_bytes;
    uint32_t table_address;
};

struct __attribute__((packed)) entry_point_3 {
    char anchor[5];
    uint8_t other_fields[7];
    uint32_t table_bytes; /* at most */
    uint64_t table_address;
};

/* A table, or one structure with its strings. Empty if there is none. */
struct extent {
    const uint8_t *start;
    size_t bytes;
};

static struct extent view_table(const struct physical_memory *memory, uint64_t address, uint64_t bytes)
{
    bytes = min_u64(bytes, TABLE_BYTES_MAX);
    const uint8_t *start = physical_view(memory, address, bytes);
    return start ? (struct extent){start, bytes} : (struct extent){0};
}

static struct extent find_table(const struct physical_memory *memory, uint64_t entry_point)
{
    const struct entry_point_3 *wide = physical_view(memory, entry_point, sizeof *wide);
    if (wide && memcmp(wide->anchor, "_SM3_", sizeof wide->anchor) == 0) {
        return view_table(memory, wide->table_address, wide->table_bytes);
    }
    const struct entry_point_2 *narrow = physical_view(memory, entry_point, sizeof *narrow);
    if (narrow && memcmp(narrow->anchor, "_SM_", sizeof narrow->anchor) == 0) {
        return view_table(memory, narrow->table_address, narrow->table_bytes);
    }
    return (struct extent){0};
}

/* The size of the structure that starts `rest`, up to the two zeros that end its strings. 0 if it is damaged. */
static size_t structure_bytes(struct extent rest)
{
    if (rest.bytes < HEADER_BYTES || rest.start[FIELD_LENGTH] < HEADER_BYTES) {
        return 0;
    }
    for (size_t last = rest.start[FIELD_LENGTH] + 1U; last < rest.bytes; last++) {
        if (!rest.start[last - 1] && !rest.start[last]) {
            return last + 1;
        }
    }
    return 0;
}

static struct extent find_structure(struct extent rest, uint8_t type)
{
    while (rest.start) {
        size_t bytes = structure_bytes(rest);
        if (!bytes || rest.start[FIELD_TYPE] == TYPE_END) {
            break;
        }
        if (rest.start[FIELD_TYPE] == type) {
            return (struct extent){rest.start, bytes};
        }
        rest = (struct extent){rest.start + bytes, rest.bytes - bytes};
    }
    return (struct extent){0};
}

/* What the templates of firmware vendors hold until a board's maker fills them in. */
static bool is_placeholder(const char *text)
{
    static const char *const wholes[] = {"none",  "n/a",    "na",        "unknown",   "invalid",    "empty", "oem",
                                         "o.e.m", "o.e.m.", "undefined", "123456789", "0123456789", "tbd",   "default"};
    static const char *const starts[] = {"to be filled", "default string", "type1",          "type2",
                                         "oem_",         "not specified",  "not applicable", "not available",
                                         "not defined",  "xxxx",           "fill by oem"};
    static const char *const ends[] = {"manufacturer", "product name", "productname", "vendor name", "board name"};
    struct span span = span_of(text);
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(wholes); i++) {
        found |= span_is(span, wholes[i]);
    }
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        found |= span_starts_with(span, starts[i]);
    }
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        found |= span_ends_with(span, ends[i]);
    }
    return found;
}

/* Adds the string that a field names, after a space. False if it has none that says anything. */
static bool append_string(struct extent structure, size_t field, char *text, size_t size)
{
    if (!structure.bytes || field >= structure.start[FIELD_LENGTH] || !structure.start[field]) {
        return false;
    }
    const char *next = (const char *)structure.start + structure.start[FIELD_LENGTH];
    for (unsigned number = 1; number < structure.start[field] && *next; number++) {
        next += text_length(next) + 1;
    }
    char clean[STRING_SIZE];
    text_copy_clean(clean, sizeof clean, next, text_length(next));
    if (!clean[0] || is_placeholder(clean)) {
        return false;
    }
    text_append(text, size, "%s%s", text[0] ? " " : "", clean);
    return true;
}

/* Returns how much it tells: the second string counts for more than the first. With neither it writes "unknown". */
static unsigned read_pair(struct extent structure, size_t first_field, size_t second_field, char *text, size_t size)
{
    text[0] = '\0';
    unsigned worth = append_string(structure, first_field, text, size) ? 1 : 0;
    worth += append_string(structure, second_field, text, size) ? 2 : 0;
    if (!worth) {
        text_format(text, size, "unknown");
    }
    return worth;
}

/* Makers of bare boards fill in the baseboard, and makers of whole machines sometimes only the system. */
void smbios_read_board(const struct physical_memory *memory, uint64_t entry_point, char *text, size_t size)
{
    struct extent table = find_table(memory, entry_point);
    struct extent system = find_structure(table, TYPE_SYSTEM);
    unsigned system_worth = read_pair(system, FIELD_MAKER, FIELD_PRODUCT, text, size);
    if (read_pair(find_structure(table, TYPE_BASEBOARD), FIELD_MAKER, FIELD_PRODUCT, text, size) < system_worth) {
        read_pair(system, FIELD_MAKER, FIELD_PRODUCT, text, size);
    }
}

void smbios_read_bios(const struct physical_memory *memory, uint64_t entry_point, char *text, size_t size)
{
    struct extent bios = find_structure(find_table(memory, entry_point), TYPE_BIOS);
    read_pair(bios, FIELD_BIOS_VERSION, FIELD_BIOS_DATE, text, size);
}
