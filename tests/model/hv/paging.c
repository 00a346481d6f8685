/* The model's identity map, and each CPU's nested copy of it with a hole at the APIC page. */
#include "tests/model/core/core.h"
#include "tests/model/hv/hv.h"

#define MAPPED_TABLES 2 /* 1 TiB, because OVMF puts 64-bit BARs near the top of that */

enum {
    ROOT,
    GIB_PAGES,
    MIB_PAGES,
    KIB_PAGES
};

static _Alignas(PAGE_BYTES) uint64_t root[TABLE_ENTRIES];
static _Alignas(PAGE_BYTES) uint64_t gib_pages[MAPPED_TABLES][TABLE_ENTRIES];

/* Maps the TABLE_ENTRIES pages of that size around `address`, and returns the entry that holds it. */
static uint64_t *fill_table(uint64_t *table, uint64_t address, uint64_t page_bytes)
{
    uint64_t base = address & ~(page_bytes * TABLE_ENTRIES - 1);
    for (unsigned i = 0; i < TABLE_ENTRIES; i++)
        table[i] = (base + i * page_bytes) | PTE_FULL_ACCESS | PTE_USAGE | (page_bytes > PAGE_BYTES ? PTE_LARGE : 0);
    return &table[(address - base) / page_bytes];
}

uint64_t paging_prepare(void)
{
    for (unsigned i = 0; i < MAPPED_TABLES; i++) {
        fill_table(gib_pages[i], i * GIB * TABLE_ENTRIES, GIB);
        root[i] = (uint64_t)gib_pages[i] | PTE_FULL_ACCESS;
    }
    return (uint64_t)root;
}

uint64_t paging_nested_root(struct cpu *cpu)
{
    for (unsigned i = 0; i < MAPPED_TABLES; i++)
        cpu->nested[ROOT][i] = root[i];
    cpu->nested[ROOT][0] = (uint64_t)cpu->nested[GIB_PAGES] | PTE_FULL_ACCESS;
    *fill_table(cpu->nested[GIB_PAGES], APIC_PAGE, GIB) = (uint64_t)cpu->nested[MIB_PAGES] | PTE_FULL_ACCESS;
    *fill_table(cpu->nested[MIB_PAGES], APIC_PAGE, 2 * MIB) = (uint64_t)cpu->nested[KIB_PAGES] | PTE_FULL_ACCESS;
    *fill_table(cpu->nested[KIB_PAGES], APIC_PAGE, PAGE_BYTES) = 0;
    return (uint64_t)cpu->nested[ROOT];
}

void paging_map_gib(struct cpu *cpu, uint64_t gib, const uint64_t *table)
{
    if (gib != APIC_PAGE / GIB)
        cpu->nested[GIB_PAGES][gib] = table ? (uint64_t)table | PTE_FULL_ACCESS : gib_pages[0][gib];
}

/* QEMU flushes its TLB on every VMRUN, so the change needs no flush of ours. */
void paging_show_apic(struct cpu *cpu, enum apic_view view)
{
    static const uint64_t access[] = {
        [APIC_HIDDEN] = 0, [APIC_SHADOW_READ_ONLY] = PTE_PRESENT | PTE_USER, [APIC_SHADOW] = PTE_FULL_ACCESS};
    cpu->nested[KIB_PAGES][APIC_PAGE / PAGE_BYTES % TABLE_ENTRIES] = (uint64_t)cpu->apic_shadow | access[view];
}
