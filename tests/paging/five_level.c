/* Puts the boot CPU on five-level paging, and returns. Debian has no OVMF that does so itself. */
#include "tests/paging/paging.h"
#include "tests/qemu/loader/loader.h"

#include <cpuid.h>

#define LEAF_FEATURES 7
#define FEATURE_LA57  BIT(16)

void five_level_switch(uint64_t table);

static bool has_la57(void)
{
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(LEAF_FEATURES, 0, &eax, &ebx, &ecx, &edx) && (ecx & FEATURE_LA57);
}

EFI_STATUS efi_main(EFI_HANDLE self, EFI_SYSTEM_TABLE *system)
{
    InitializeLib(self, system);

    /* The switch passes through 32-bit mode, so its code, its stack and the new table must be below 4 GiB. */
    EFI_PHYSICAL_ADDRESS page = UINT32_MAX;
    bool low = ((uint64_t)five_level_switch | (uint64_t)&page) <= UINT32_MAX;
    if (paging_levels() == 4 && has_la57() && low &&
        BS->AllocatePages(AllocateMaxAddress, EfiBootServicesData, 1, &page) == EFI_SUCCESS) {
        uint64_t *table = (uint64_t *)page;
        ZeroMem(table, EFI_PAGE_SIZE);
        table[0] = top_table() | ENTRY_PRESENT | ENTRY_WRITABLE;
        five_level_switch(page);
    }
    Print(L"loader: paging has %d levels\n", paging_levels());
    return EFI_SUCCESS;
}
