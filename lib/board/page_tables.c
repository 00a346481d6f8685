#include "lib/board/page_tables.h"

#include "lib/base/text.h"

#define PAGE_SHIFT 12U
#define INDEX_BITS 9U

/* Level 0 maps 4 KiB pages, level 1 maps 2 MiB and level 2 maps 1 GiB. */
#define TOP_LEVEL 3U

static uint64_t entry_span(unsigned level)
{
    return BIT(PAGE_SHIFT + level * INDEX_BITS);
}

static size_t entry_index(uint64_t linear, unsigned level)
{
    return (linear >> (PAGE_SHIFT + level * INDEX_BITS)) % TABLE_ENTRIES;
}

static unsigned leaf_level(enum page_size pages)
{
    return pages == PAGES_FIRMWARE ? 0 : (unsigned)(pages - PAGES_4K);
}

uint64_t page_bytes(enum page_size pages)
{
    return entry_span(leaf_level(pages));
}

uint64_t page_tables_bytes(uint64_t bytes)
{
    uint64_t tables = 0;
    for (unsigned level = 1; level <= TOP_LEVEL; level++) {
        tables += round_up(bytes, entry_span(level)) / entry_span(level);
    }
    return tables * PAGE_BYTES;
}

/* The table that holds the page of `linear`, with those above it made as needed. NULL if the pool runs out. */
static uint64_t *leaf_table(uint64_t *top, const struct mapping *mapping, uint64_t linear, struct table_pool *pool)
{
    uint64_t *table = top;
    for (unsigned level = TOP_LEVEL; level > leaf_level(mapping->pages); level--) {
        uint64_t *entry = &table[entry_index(linear, level)];
        if (linear == mapping->linear || linear % entry_span(level) == 0) {
            if (pool->bytes < PAGE_BYTES) {
                return NULL;
            }
            memset(pool->next, 0, PAGE_BYTES);
            *entry = (uintptr_t)pool->next | mapping->encryption | PAGE_PRESENT | PAGE_WRITABLE | PAGE_ACCESSED;
            pool->next += TABLE_ENTRIES;
            pool->bytes -= PAGE_BYTES;
        }
        table = (uint64_t *)(*entry & PAGE_ADDRESS & ~mapping->encryption);
    }
    return table;
}

bool page_tables_map(uint64_t top[TABLE_ENTRIES], const struct mapping *mapping, struct table_pool pool)
{
    /* Accessed and dirty from the start, so that the CPU does not stop to set them in the middle of a measurement. */
    unsigned level = leaf_level(mapping->pages);
    uint64_t flags =
        mapping->flags | mapping->encryption | PAGE_PRESENT | PAGE_ACCESSED | PAGE_DIRTY | (level ? PAGE_LARGE : 0);
    for (uint64_t done = 0; done < mapping->bytes;) {
        uint64_t *table = leaf_table(top, mapping, mapping->linear + done, &pool);
        if (!table) {
            return false;
        }
        for (size_t i = entry_index(mapping->linear + done, level); i < TABLE_ENTRIES && done < mapping->bytes; i++) {
            table[i] = (mapping->physical + done) | flags;
            done += entry_span(level);
        }
    }
    return true;
}
