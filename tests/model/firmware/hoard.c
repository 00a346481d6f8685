/* Makes memory scarce, by allocating it. */
#include "tests/model/firmware/firmware.h"

#define MAX_RANGES      256
#define MOST_PAGES_LOST 16
#define MAP_BYTES       (16 * KIB)

static struct {
    EFI_PHYSICAL_ADDRESS base;
    UINTN pages;
} taken[MAX_RANGES];
static unsigned taken_count;

/* The firmware's own books grow meanwhile, and may have taken the top of the range. */
static void take(EFI_PHYSICAL_ADDRESS base, UINTN pages)
{
    for (UINTN lost = 0; lost < min_u64(pages, MOST_PAGES_LOST) && taken_count < MAX_RANGES; lost++) {
        if (boot->AllocatePages(AllocateAddress, EfiLoaderData, pages - lost, &base) == EFI_SUCCESS) {
            taken[taken_count].base = base;
            taken[taken_count++].pages = pages - lost;
            return;
        }
    }
}

/* Returns the first free range when given NULL, and NULL after the last. */
static const EFI_MEMORY_DESCRIPTOR *next_free(const EFI_MEMORY_DESCRIPTOR *range)
{
    static _Alignas(EFI_MEMORY_DESCRIPTOR) uint8_t map[MAP_BYTES];
    static UINTN size, stride;
    if (!range) {
        UINTN key;
        UINT32 version;
        size = sizeof map;
        if (boot->GetMemoryMap(&size, (EFI_MEMORY_DESCRIPTOR *)map, &key, &stride, &version) != EFI_SUCCESS)
            return NULL;
    }
    for (const uint8_t *at = range ? (const uint8_t *)range + stride : map; at < map + size; at += stride)
        if (((const EFI_MEMORY_DESCRIPTOR *)at)->Type == EfiConventionalMemory)
            return (const EFI_MEMORY_DESCRIPTOR *)at;
    return NULL;
}

uint64_t hoard_end_of_free_memory(void)
{
    uint64_t end = 0;
    for (const EFI_MEMORY_DESCRIPTOR *range = NULL; (range = next_free(range));)
        end = max_u64(end, range->PhysicalStart + range->NumberOfPages * PAGE_BYTES);
    return end;
}

void hoard_take(uint64_t limit, unsigned holes, uint64_t hole_pages)
{
    for (const EFI_MEMORY_DESCRIPTOR *range = NULL; (range = next_free(range));) {
        if (range->PhysicalStart >= limit)
            continue;
        uint64_t base = max_u64(range->PhysicalStart, PAGE_BYTES); /* the firmware keeps page 0 to itself */
        uint64_t pages = range->NumberOfPages - (base - range->PhysicalStart) / PAGE_BYTES;
        for (; holes && base >= MIB && pages > hole_pages + 1; holes--, pages -= hole_pages + 1) {
            take(base, 1);
            base += (hole_pages + 1) * PAGE_BYTES;
        }
        take(base, pages);
    }
}

void hoard_release(void)
{
    while (taken_count) {
        taken_count--;
        boot->FreePages(taken[taken_count].base, taken[taken_count].pages);
    }
}
