#include "arch/paging.h"

#include "arch/cpuid_leaf.h"
#include "arch/isa.h"
#include "arch/msr.h"
#include "lib/base/text.h"
#include "lib/board/page_tables.h"
#include "lib/program/program.h"

/*
 * 96 TiB. Firmware may have mapped every address that the CPU has, so no slot is sure to be free; but no memory lies
 * here, and the firmware's drivers, which might have a device here, never run on our tables.
 */
#define WINDOW_BASE UINT64_C(0x600000000000)

/* The code is far below 2 MiB, but it may straddle a boundary at each of three levels. */
#define ALIAS_TABLES 6

#define CR4_LA57 BIT(12)

#define MSR_EFER 0xC0000080U
#define EFER_NXE BIT(11)

/* Slot 0 is write-back. Slot 7 repeats slot 3 after a reset, so firmware has no need of it. */
#define MSR_PAT        0x277U
#define PAT_SPARE_SLOT BITS(63, 56)
#define PAT_UC         0U
#define PAT_WC         1U

static _Alignas(PAGE_BYTES) struct {
    uint64_t level_5[TABLE_ENTRIES];
    uint64_t level_4[TABLE_ENTRIES];
    uint64_t alias[ALIAS_TABLES * TABLE_ENTRIES];
} tables;

/* Each flag is set before the change that it stands for. */
static struct visit_state {
    bool cr3_changed;
    bool pat_changed;
    bool window_uncached;
    bool aliased;
    uint64_t cr3;
    uint64_t pat;
    uint64_t encryption;
} state;

static uint64_t encryption_bit(void)
{
    struct cpuid_regs leaf = cpuid_leaf(CPUID_ENCRYPTION, 0);
    bool capable = leaf.eax & CPUID_ENCRYPTION_EAX_SME_OR_SEV;
    return capable ? BIT(field_get(leaf.ebx, CPUID_ENCRYPTION_EBX_BIT)) & PAGE_ADDRESS : 0;
}

static uint64_t repointed(uint64_t entry, const uint64_t *table, uint64_t address_mask)
{
    return (entry & ~address_mask) | (uintptr_t)table;
}

/* With five levels, the first and last entries share one table, whose halves then serve as they do with four. */
static void use_private_tables(void)
{
    if (state.cr3_changed) {
        return;
    }
    uint64_t encryption = encryption_bit();
    uint64_t address_mask = PAGE_ADDRESS & ~encryption;
    state.cr3 = read_cr3();
    const uint64_t *level_4 = (const uint64_t *)(state.cr3 & address_mask);
    const uint64_t *top = tables.level_4;
    if (read_cr4() & CR4_LA57) {
        memcpy(tables.level_5, level_4, PAGE_BYTES);
        level_4 = (const uint64_t *)(tables.level_5[0] & address_mask);
        tables.level_5[0] = repointed(tables.level_5[0], tables.level_4, address_mask);
        tables.level_5[TABLE_ENTRIES - 1] = tables.level_5[0];
        top = tables.level_5;
    }
    memcpy(tables.level_4, level_4, PAGE_BYTES);
    state.encryption = tables.level_4[0] & encryption; /* our pages are encrypted if the firmware's are */
    state.cr3_changed = true;
    write_cr3(repointed(state.cr3, top, address_mask));
}

static void flush_tlb(void)
{
    write_cr3(read_cr3());
}

static bool set_spare_slot(enum memory_type type, struct outcome *outcome)
{
    if (!state.pat_changed) {
        state.pat = msr_value(MSR_PAT);
        state.pat_changed = true;
    }
    uint64_t pat = (state.pat & ~PAT_SPARE_SLOT) | field_make(type == MEMORY_WC ? PAT_WC : PAT_UC, PAT_SPARE_SLOT);
    return (msr_write(MSR_PAT, pat) && msr_value(MSR_PAT) == pat) ||
           outcome_set(outcome, VERDICT_FAIL, "the PAT register (MSR 0x%x) did not take 0x%lx", MSR_PAT, pat);
}

static uint64_t window_flags(enum page_size pages, enum memory_type type)
{
    uint64_t spare_slot = PAGE_WRITE_THROUGH | PAGE_CACHE_DISABLE | (pages == PAGES_4K ? PAGE_PAT_4K : PAGE_PAT_LARGE);
    return PAGE_WRITABLE | (msr_value(MSR_EFER) & EFER_NXE ? PAGE_NO_EXECUTE : 0) |
           (type == MEMORY_WB ? 0 : spare_slot);
}

/* No line may stay cached, or in a write-combining buffer, across a change of its memory type. */
static void change_caching(bool uncached)
{
    if (state.window_uncached || uncached) {
        wbinvd();
    }
    state.window_uncached = uncached;
}

static bool can_map(const struct region *region, enum page_size pages, enum memory_type type, struct outcome *outcome)
{
    if (pages == PAGES_FIRMWARE && type != MEMORY_WB) {
        return outcome_set(outcome, VERDICT_ERROR, "the firmware's mapping is write-back only");
    }
    if (pages == PAGES_1G && !(isa_detect() & ISA_PAGES_1G)) {
        return outcome_set(outcome, VERDICT_UNSUPPORTED, "this CPU has no 1 GiB pages");
    }
    return (region->physical | region->bytes) % page_bytes(pages) == 0 ||
           outcome_set(outcome, VERDICT_ERROR, "the region at 0x%lx is not aligned for its pages", region->physical);
}

uint8_t *paging_map(const struct region *region, enum page_size pages, enum memory_type type, struct outcome *outcome)
{
    if (!can_map(region, pages, type, outcome) || (type != MEMORY_WB && !set_spare_slot(type, outcome))) {
        return NULL;
    }
    if (pages == PAGES_FIRMWARE) {
        change_caching(false);
        return (uint8_t *)region->physical;
    }
    use_private_tables();
    struct mapping window = {
        WINDOW_BASE, region->physical, region->bytes, pages, window_flags(pages, type), state.encryption,
    };
    if (!page_tables_map(tables.level_4, &window, (struct table_pool){region->tables, region->table_bytes})) {
        outcome_set(outcome, VERDICT_ERROR, "the region at 0x%lx has no room for its page tables", region->physical);
        return NULL;
    }
    flush_tlb();
    change_caching(type != MEMORY_WB);
    return (uint8_t *)WINDOW_BASE;
}

void paging_alias_image(const struct image *image)
{
    if (state.aliased) {
        return;
    }
    use_private_tables();
    uint64_t start = image->text_start & ~(PAGE_BYTES - 1);
    struct mapping alias = {
        HIGH_ALIAS_BASE + start, start, round_up(image->text_end, PAGE_BYTES) - start, PAGES_4K, 0, state.encryption,
    };
    state.aliased = page_tables_map(tables.level_4, &alias, (struct table_pool){tables.alias, sizeof tables.alias});
    flush_tlb();
}

void paging_restore(void)
{
    if (state.pat_changed) {
        msr_write(MSR_PAT, state.pat);
    }
    if (state.cr3_changed) {
        write_cr3(state.cr3);
    }
    change_caching(false);
    paging_forget();
}

void paging_forget(void)
{
    state = (struct visit_state){0};
}
