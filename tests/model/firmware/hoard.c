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

void hoard_take(uint64_t limit, unsigned holes, uint64_t hole_pages)
{
    static _Alignas(EFI_MEMORY_DESCRIPTOR) uint8_t map[MAP_BYTES];
    UINTN size = sizeof map, key, stride;
    UINT32 version;
    if (boot->GetMemoryMap(&size, (EFI_MEMORY_DESCRIPTOR *)map, &key, &stride, &version) != EFI_SUCCESS)
        return;
    for (UINTN at = 0; at < size; at += stride) {
        const EFI_MEMORY_DESCRIPTOR *range = (const EFI_MEMORY_DESCRIPTOR *)(map + at);
        if (range->Type != EfiConventionalMemory || range->PhysicalStart >= limit)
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
