/*
 * Starts the probe on firmware whose SRAT has a wrong checksum, and which marks all memory above 4 GiB as for specific
 * purposes. Afterwards it prints the lowest TPL of any blocking call to an AP, and whether its timer still runs.
 */
#include "efi/mp_services.h"
#include "lib/board/acpi.h"
#include "tests/qemu/loader/loader.h"

#define ATTRIBUTE_SPECIAL BIT(18)
#define TIMER_UNITS_50_MS 500000
#define TIMER_WAIT_US     2000000

static EFI_GET_MEMORY_MAP real_get_memory_map;
static struct mp_services real_mp;
static EFI_TPL lowest_level = TPL_HIGH_LEVEL;

static void spoil_srat(void)
{
    struct acpi_root_pointer *pointer = NULL;
    LibGetSystemConfigurationTable(&(EFI_GUID)ACPI_20_TABLE_GUID, (void **)&pointer);
    struct acpi_header *root = (struct acpi_header *)pointer->xsdt_address;
    for (UINTN at = sizeof *root; at < root->length; at += sizeof(void *)) {
        struct acpi_header *table;
        CopyMem((void *)&table, (UINT8 *)root + at, sizeof(void *));
        if (!CompareMem(table->signature, "SRAT", ACPI_SIGNATURE_BYTES)) {
            table->checksum++;
        }
    }
}

static EFI_STATUS EFIAPI get_memory_map(UINTN *bytes, EFI_MEMORY_DESCRIPTOR *map, UINTN *key, UINTN *descriptor_bytes,
                                        UINT32 *version)
{
    EFI_STATUS status = real_get_memory_map(bytes, map, key, descriptor_bytes, version);
    for (UINTN at = 0; status == EFI_SUCCESS && at < *bytes; at += *descriptor_bytes) {
        EFI_MEMORY_DESCRIPTOR *descriptor = (void *)((UINT8 *)map + at);
        descriptor->Attribute |= bits_if(descriptor->PhysicalStart >= 4 * GIB, ATTRIBUTE_SPECIAL);
    }
    return status;
}

static EFI_STATUS EFIAPI startup_this_ap(struct mp_services *self, mp_procedure procedure, UINTN number,
                                         EFI_EVENT event, UINTN timeout_us, void *argument, BOOLEAN *finished)
{
    EFI_TPL level = BS->RaiseTPL(TPL_HIGH_LEVEL);
    BS->RestoreTPL(level);
    if (!event) {
        lowest_level = min_u64(lowest_level, level);
    }
    return real_mp.startup_this_ap(self, procedure, number, event, timeout_us, argument, finished);
}

static BOOLEAN timer_runs(void)
{
    EFI_EVENT timer = NULL;
    BS->CreateEvent(EVT_TIMER, TPL_APPLICATION, NULL, NULL, &timer);
    BS->SetTimer(timer, TimerRelative, TIMER_UNITS_50_MS);
    BS->Stall(TIMER_WAIT_US);
    return BS->CheckEvent(timer) == EFI_SUCCESS;
}

EFI_STATUS efi_main(EFI_HANDLE self, EFI_SYSTEM_TABLE *system)
{
    struct mp_services *mp = NULL;

    InitializeLib(self, system);
    spoil_srat();
    real_get_memory_map = BS->GetMemoryMap;
    BS->GetMemoryMap = get_memory_map;
    BS->LocateProtocol(&(EFI_GUID)MP_SERVICES_GUID, NULL, (void **)&mp);
    real_mp = *mp;
    mp->startup_this_ap = startup_this_ap;

    BS->StartImage(load_probe(self), NULL, NULL);
    Print(L"loader: APs were called at TPL %ld\n", lowest_level);
    Print(L"loader: the timer %s\n", timer_runs() ? L"runs" : L"stands still");
    return RT->ResetSystem(EfiResetShutdown, EFI_SUCCESS, 0, NULL);
}
