#include "arch/identity_map.h"

#include "arch/cpuid_leaf.h"

/* It lies after the region's tables, and its own follow it. */
struct hole {
    struct hole *next;
    uint64_t start, bytes;
};

static uint64_t entries[IDENTITY_ENTRIES];
static uint64_t encryption;
static struct hole *holes;
static bool current;

static struct hole **link_to(const struct region *region)
{
    struct hole **link = &holes;
    while (*link && (*link)->start != region->physical) {
        link = &(*link)->next;
    }
    return link;
}

void identity_map_hide(const struct region *region)
{
    struct hole *hole = (struct hole *)((uintptr_t)region->tables + region->table_bytes);
    *hole = (struct hole){holes, region->physical, region->bytes};
    holes = hole;
    current = false;
}

void identity_map_reveal(const struct region *region)
{
    struct hole **link = link_to(region);
    if (*link) {
        *link = (*link)->next;
        current = false;
    }
}

bool identity_map_has_holes(void)
{
    return holes;
}

bool identity_map_hides(const struct region *region)
{
    return *link_to(region);
}

void identity_map_expire(void)
{
    current = false;
}

bool identity_map_expired(void)
{
    return !current;
}

static uint64_t encryption_bit(void)
{
    struct cpuid_regs leaf = cpuid_leaf(CPUID_ENCRYPTION, 0);
    bool capable = leaf.eax & CPUID_ENCRYPTION_EAX_SME_OR_SEV;
    return capable ? BIT(field_get(leaf.ebx, CPUID_ENCRYPTION_EBX_BIT)) & PAGE_ADDRESS : 0;
}

void identity_map_update(void)
{
    uint64_t bit = encryption_bit();
    const uint64_t *level_4 = (const uint64_t *)(read_cr3() & PAGE_ADDRESS & ~bit);
    if (read_cr4() & CR4_LA57) {
        level_4 = (const uint64_t *)(level_4[0] & PAGE_ADDRESS & ~bit);
    }
    page_entries_copy(entries, level_4, IDENTITY_ENTRIES);
    encryption = entries[0] & bit; /* the probe's pages are encrypted if the firmware's are */

    struct page_tree tree = identity_map();
    for (struct hole *hole = holes; hole; hole = hole->next) {
        struct table_pool pool = {(uint64_t *)hole + TABLE_ENTRIES, UNMAP_TABLES * PAGE_BYTES};
        page_tables_unmap(&tree, hole->start, hole->bytes, pool);
    }
    current = true;
}

struct page_tree identity_map(void)
{
    return (struct page_tree){entries, encryption};
}
