#include "efi/smbios.h"

#include "efi/firmware.h"
#include "efi/memory.h"
#include "lib/board/smbios.h"

static uint64_t entry_point(void)
{
    const void *entry = configuration_table(&(EFI_GUID)SMBIOS3_TABLE_GUID);
    return (uintptr_t)(entry ? entry : configuration_table(&(EFI_GUID)SMBIOS_TABLE_GUID));
}

void smbios_board(char *text, size_t size)
{
    struct physical_memory memory = memory_physical();
    smbios_read_board(&memory, entry_point(), text, size);
}

void smbios_bios(char *text, size_t size)
{
    struct physical_memory memory = memory_physical();
    smbios_read_bios(&memory, entry_point(), text, size);
}
