/*
 * Caches and TLBs, estimated from the few accesses that the model sees. An instruction that only ever moves up
 * through memory meets new lines. One that comes back is served by the first level that holds its whole footprint.
 */
#include "tests/model/config/config.h"
#include "tests/model/core/history.h"

/* The sizes that QEMU's CPUID reports. */
#define L1_BYTES (64 * KIB)
#define L2_BYTES (512 * KIB)
#define L3_BYTES (16 * MIB)

#define L1_TLB_PAGES 64
#define L2_TLB_PAGES 2048

#define EVICTORS     16
#define RECENT_LINES 128
#define RECENT_PAGES 16

/* A flush instruction. Once it has been seen twice, all that lies in its footprint counts as flushed. */
struct evictor {
    uint64_t rip;
    unsigned traits;
    struct footprint footprint;
};

static struct {
    struct evictor evictors[EVICTORS];
    unsigned evictor_count;
    uint64_t data_lines[RECENT_LINES], code_lines[RECENT_LINES], code_pages[RECENT_PAGES];
} seen;

void locality_restart(void)
{
    __builtin_memset(&seen, 0, sizeof seen);
}

static void widen(struct footprint *footprint, uint64_t address)
{
    bool first = footprint->visits++ == 0;
    footprint->turned_back |= !first && address < footprint->last;
    footprint->low = first ? address : min_u64(footprint->low, address);
    footprint->high = max_u64(footprint->high, address);
    footprint->last = address;
}

void locality_note_eviction(const struct retired *op)
{
    unsigned i = 0;
    while (i < seen.evictor_count && seen.evictors[i].rip != op->rip)
        i++;
    if (i == EVICTORS)
        return;
    if (i == seen.evictor_count)
        seen.evictors[seen.evictor_count++] = (struct evictor){.rip = op->rip, .traits = op->instruction->traits};
    widen(&seen.evictors[i].footprint, op->address);
}

static bool is_evicted(uint64_t address, unsigned by, uint64_t block_bytes)
{
    uint64_t block = address / block_bytes;
    for (const struct evictor *e = seen.evictors; e < seen.evictors + seen.evictor_count; e++) {
        bool covers = block >= e->footprint.low / block_bytes && block <= e->footprint.high / block_bytes;
        if ((e->traits & by) && e->footprint.visits > 1 && (covers || (e->traits & FLUSHES_TLB)))
            return true;
    }
    return false;
}

static struct service after_evictions(struct service service, uint64_t address, uint64_t page_bytes)
{
    if (is_evicted(address, FLUSHES_LINE, CACHE_LINE_BYTES))
        service.cache = LEVEL_MEMORY;
    if (is_evicted(address, FLUSHES_PAGE | FLUSHES_TLB, page_bytes))
        service.tlb = LEVEL_MEMORY;
    return service;
}

/* Looks a block up in a direct-mapped table, and enters it. */
static bool was_recent(uint64_t *table, size_t entries, uint64_t block)
{
    bool found = table[block % entries] == block;
    table[block % entries] = block;
    return found;
}

static enum level first_that_holds(uint64_t amount, uint64_t l1, uint64_t l2, uint64_t l3)
{
    if (amount <= l2)
        return amount <= l1 ? LEVEL_L1 : LEVEL_L2;
    return amount <= l3 ? LEVEL_L3 : LEVEL_MEMORY;
}

struct service locality_of_data(struct footprint *footprint, const struct retired *op)
{
    uint64_t line = op->address / CACHE_LINE_BYTES, page_bytes = memory_page_bytes(op->mapping.page_size);
    bool recent = was_recent(seen.data_lines, RECENT_LINES, line);
    bool hot = footprint->visits ? line == footprint->last / CACHE_LINE_BYTES : recent;
    widen(footprint, op->address);

    struct service service = {LEVEL_MEMORY, op->address % page_bytes < CACHE_LINE_BYTES ? LEVEL_MEMORY : LEVEL_L1};
    if (hot || op->instruction->base == RSP) {
        service = (struct service){LEVEL_L1, LEVEL_L1};
    } else if (footprint->turned_back) {
        uint64_t span = footprint->high - footprint->low;
        service.cache = first_that_holds(span, L1_BYTES, L2_BYTES, L3_BYTES);
        service.tlb = first_that_holds(span / page_bytes, L1_TLB_PAGES, L2_TLB_PAGES, 0);
    }
    return after_evictions(service, op->address, page_bytes);
}

/* Code that was not seen lately is in any of the outer levels. */
struct service locality_of_code(uint64_t rip)
{
    struct service service = {LEVEL_L1, LEVEL_L1};
    if (!was_recent(seen.code_lines, RECENT_LINES, rip / CACHE_LINE_BYTES))
        service.cache = (enum level)between(LEVEL_L2, LEVEL_MEMORY);
    if (!was_recent(seen.code_pages, RECENT_PAGES, rip / PAGE_BYTES))
        service.tlb = one_in(2) ? LEVEL_L2 : LEVEL_MEMORY;
    return after_evictions(service, rip, PAGE_BYTES);
}
