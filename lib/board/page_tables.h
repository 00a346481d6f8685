/* Building four-level x86-64 page tables, in memory whose address is also its physical address. */
#pragma once

#include "lib/board/board.h"

#define PAGE_BYTES    (4 * KIB)
#define TABLE_ENTRIES 512U

#define PAGE_PRESENT       BIT(0)
#define PAGE_WRITABLE      BIT(1)
#define PAGE_WRITE_THROUGH BIT(3)
#define PAGE_CACHE_DISABLE BIT(4)
#define PAGE_ACCESSED      BIT(5)
#define PAGE_DIRTY         BIT(6)
#define PAGE_LARGE         BIT(7)
#define PAGE_PAT_4K        BIT(7)
#define PAGE_PAT_LARGE     BIT(12)
#define PAGE_ADDRESS       BITS(51, 12)
#define PAGE_NO_EXECUTE    BIT(63)

/* Where new tables come from. */
struct table_pool {
    uint64_t *next;
    uint64_t bytes; /* that are left */
};

struct mapping {
    uint64_t linear; /* these three are multiples of the page size */
    uint64_t physical;
    uint64_t bytes;
    enum page_size pages;
    uint64_t flags;      /* of each page, beyond present, accessed, dirty and large */
    uint64_t encryption; /* the address bit that marks memory as encrypted, or 0 */
};

/* PAGES_FIRMWARE counts as 4 KiB. */
uint64_t page_bytes(enum page_size pages);

/* What the pool must hold to map so much with pages of any size, from a multiple of 512 GiB. */
uint64_t page_tables_bytes(uint64_t bytes);

/* Replaces whatever the top table's entries for those addresses held. False if the pool runs out. */
bool page_tables_map(uint64_t top[TABLE_ENTRIES], const struct mapping *mapping, struct table_pool pool);
