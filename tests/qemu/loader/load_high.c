/* Has the probe loaded above 4 GiB, as servers' firmware may, by holding all the memory below while it loads. */
#include "tests/qemu/loader/loader.h"

#define LAST_LOW_ADDRESS 0xffffffffU
#define LARGEST_PAGES    (1U << 18)
#define MAX_BLOCKS       1024

static struct {
    EFI_PHYSICAL_ADDRESS address;
    UINTN pages;
} held[MAX_BLOCKS];
static UINTN held_count;

static void hold_low_memory(void)
{
    UINTN pages = LARGEST_PAGES;

    while (pages > 0 && held_count < MAX_BLOCKS) {
        held[held_count].address = LAST_LOW_ADDRESS;
        if (EFI_ERROR(BS->AllocatePages(AllocateMaxAddress, EfiLoaderData, pages, &held[held_count].address)))
            pages /= 2;
        else
            held[held_count++].pages = pages;
    }
}

EFI_STATUS efi_main(EFI_HANDLE self, EFI_SYSTEM_TABLE *system)
{
    InitializeLib(self, system);
    hold_low_memory();
    EFI_HANDLE probe = load_probe(self);

    for (UINTN i = 0; i < held_count; i++)
        BS->FreePages(held[i].address, held[i].pages);
    return probe ? BS->StartImage(probe, NULL, NULL) : EFI_NOT_FOUND;
}
