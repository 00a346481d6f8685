/* Builds page tables, and walks them as a CPU would. */
#include "lib/base/symbols.h"
#include "lib/base/text.h"
#include "lib/board/page_tables.h"
#include "tests/unit/support/expect.h"

#include <stdlib.h>

#define WINDOW     BIT(46)
#define ENCRYPTION BIT(51)
#define UNMAPPED   UINT64_MAX
#define JUNK       0xFF

static uint64_t top[TABLE_ENTRIES];
static uint64_t leaf_bytes;

/* The physical address, with the encryption bit. */
static uint64_t translate(uint64_t linear)
{
    const uint64_t *table = top;
    for (unsigned shift = 39;; shift -= 9) {
        uint64_t entry = table[(linear >> shift) % TABLE_ENTRIES];
        if (!(entry & PAGE_PRESENT)) {
            return UNMAPPED;
        }
        assert_true(entry & ENCRYPTION);
        if (shift == 12 || (entry & PAGE_LARGE)) {
            leaf_bytes = BIT(shift);
            return (entry & BITS(51, shift)) | (linear & (leaf_bytes - 1));
        }
        table = (const uint64_t *)(entry & BITS(50, 12));
    }
}

static void check_mapping(const struct mapping *mapping, uint64_t pool_bytes)
{
    struct table_pool pool = {memset(aligned_alloc(PAGE_BYTES, pool_bytes), JUNK, pool_bytes), pool_bytes};
    memset(top, 0, sizeof top);
    top[(mapping->linear >> 39) % TABLE_ENTRIES] = UINT64_MAX; /* as if the firmware had used that slot */
    assert_true(page_tables_map(top, mapping, pool));
    for (uint64_t offset = 1; offset < mapping->bytes; offset += PAGE_BYTES) {
        assert_int_equal(translate(mapping->linear + offset), (mapping->physical + offset) | ENCRYPTION);
        assert_int_equal(leaf_bytes, page_bytes(mapping->pages));
    }
    assert_int_equal(translate(mapping->linear - 1), UNMAPPED);
    assert_int_equal(translate(mapping->linear + mapping->bytes), UNMAPPED);
    if (mapping->pages == PAGES_4K) {
        pool.bytes -= PAGE_BYTES;
        assert_false(page_tables_map(top, mapping, pool));
    }
    free(pool.next);
}

TEST(test_each_page_size_maps_exactly_the_region)
{
    for (enum page_size pages = PAGES_4K; pages <= PAGES_1G; pages++) {
        uint64_t bytes = GIB + page_bytes(pages);
        check_mapping(&(struct mapping){WINDOW, 5 * GIB, bytes, pages, 0, ENCRYPTION}, page_tables_bytes(bytes));
    }
    assert_int_equal(leaf_bytes, GIB);
}

TEST(test_an_alias_across_every_boundary_needs_six_tables)
{
    uint64_t start = 512 * GIB - 3 * PAGE_BYTES;
    check_mapping(&(struct mapping){HIGH_ALIAS_BASE + start, start, MIB, PAGES_4K, 0, ENCRYPTION}, 6 * PAGE_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_page_size_maps_exactly_the_region),
        cmocka_unit_test(test_an_alias_across_every_boundary_needs_six_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
