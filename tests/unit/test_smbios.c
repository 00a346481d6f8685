#include "lib/base/text.h"
#include "lib/board/smbios.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/firmware_tables.h"

#define ENTRY_2_AT 0x10U
#define ENTRY_3_AT 0x40U

#define BIOS      "\0\x09\0\0\1\2\0\0\3Vendor\0001.2b  \00012/25/2026\0\0"
#define SYSTEM    "\1\6\0\0\1\2System maker\0System\0\0"
#define BASEBOARD "\2\6\0\0\2\1Board\x1b\0 Maker\0\0"
#define NAMELESS  "\2\6\0\0\0\7\0\0"
#define END       "\x7f\4\0\0\0\0"

#define INSTALL(table) install(table, sizeof(table) - 1)

static char text[80];

/* At the very end of memory, where the sanitizer sees any read past it. */
static void install(const char *table, size_t bytes)
{
    size_t at = sizeof firmware_bytes - bytes;
    memcpy(firmware_bytes + at, table, bytes);
    memcpy(firmware_bytes + ENTRY_2_AT, "_SM_", sizeof "_SM_");
    firmware_put(ENTRY_2_AT + 0x16, bytes, 2);
    firmware_put(ENTRY_2_AT + 0x18, at, 4);
    memcpy(firmware_bytes + ENTRY_3_AT, "_SM3_", sizeof "_SM3_");
    firmware_put(ENTRY_3_AT + 0x0C, bytes, 4);
    firmware_put(ENTRY_3_AT + 0x10, at, 8);
}

static const char *board(uint64_t entry_point)
{
    struct physical_memory memory = firmware_memory();
    smbios_read_board(&memory, entry_point, text, sizeof text);
    return text;
}

TEST(test_both_entry_points_give_clean_names)
{
    struct physical_memory memory = firmware_memory();
    INSTALL(BIOS SYSTEM BASEBOARD END);
    assert_string_equal(board(ENTRY_2_AT), "Maker Board?");
    assert_string_equal(board(ENTRY_3_AT), "Maker Board?");
    smbios_read_bios(&memory, ENTRY_3_AT, text, sizeof text);
    assert_string_equal(text, "1.2b 12/25/2026");
    smbios_read_bios(&memory, ENTRY_3_AT, text, sizeof "1.2b 1");
    assert_string_equal(text, "1.2b 1");
}

TEST(test_the_system_stands_in_for_a_nameless_baseboard)
{
    INSTALL(NAMELESS SYSTEM END BASEBOARD);
    assert_string_equal(board(ENTRY_3_AT), "System maker System");
}

TEST(test_placeholders_name_nothing)
{
    INSTALL(SYSTEM "\2\6\0\0\1\2Type2 - Board Vendor Name1\0Type2 - Board Product Name1\0\0" END);
    assert_string_equal(board(ENTRY_3_AT), "System maker System");
    INSTALL(SYSTEM "\2\6\0\0\1\2Maker\0Default string\0\0" END);
    assert_string_equal(board(ENTRY_3_AT), "System maker System");
    INSTALL("\1\6\0\0\1\2System manufacturer\0System Product Name\0\0\2\6\0\0\1\2To Be Filled By O.E.M.\0X870\0\0");
    assert_string_equal(board(ENTRY_3_AT), "X870");
    INSTALL("\1\6\0\0\1\2N/A\0Not Specified \0\0\2\6\0\0\1\2OEM\0Base Board Product Name\0\0");
    assert_string_equal(board(ENTRY_3_AT), "unknown");
}

TEST(test_a_name_wins_over_a_part_number)
{
    INSTALL("\1\6\0\0\1\2Acme\0Tower 9\0\0\2\6\0\0\1\2Acme\0007X06CTO1WW\0\0" END);
    assert_string_equal(board(ENTRY_3_AT), "Acme Tower 9");
    INSTALL("\1\6\0\0\1\2Acme\0AC-7C02\0\0\2\6\0\0\1\2Acme\0B450 FALCON (AC-7C02)\0\0" END);
    assert_string_equal(board(ENTRY_3_AT), "Acme B450 FALCON (AC-7C02)");
}

TEST(test_a_part_number_is_better_than_no_name)
{
    INSTALL("\1\6\0\0\1\2Acme\0Super Server\0\0\2\6\0\0\1\2Acme\0H99XY\0\0" END);
    assert_string_equal(board(ENTRY_3_AT), "Acme H99XY");
    INSTALL("\1\6\0\0\1\2Acme\0R1-Z9\0\0\2\6\0\0\1\2Acme\0MZ9-B0\0\0" END);
    assert_string_equal(board(ENTRY_3_AT), "Acme MZ9-B0");
}

TEST(test_missing_or_cut_tables_are_unknown)
{
    INSTALL(END BASEBOARD);
    assert_string_equal(board(ENTRY_3_AT), "unknown");
    INSTALL(BASEBOARD);
    assert_string_equal(board(0), "unknown");
    assert_string_equal(board(ENTRY_3_AT + 1), "unknown");
    firmware_put(ENTRY_3_AT + 0x10, UINT64_MAX, 8);
    assert_string_equal(board(ENTRY_3_AT), "unknown");
    for (size_t bytes = 0; bytes < sizeof(BIOS BASEBOARD) - 1; bytes++) {
        install(BIOS BASEBOARD, bytes);
        assert_string_equal(board(ENTRY_2_AT), "unknown");
    }
}
