#include "efi/firmware.h"

#include "lib/base/bits.h"
#include "lib/base/out.h"
#include "lib/base/text.h"

EFI_SYSTEM_TABLE *system_table;
EFI_BOOT_SERVICES *boot_services;
EFI_HANDLE image_handle;
EFI_LOADED_IMAGE *loaded_image;

void firmware_start(EFI_HANDLE image, EFI_SYSTEM_TABLE *table)
{
    system_table = table;
    boot_services = table->BootServices;
    image_handle = image;
    EFI_GUID protocol = LOADED_IMAGE_PROTOCOL;
    boot_services->HandleProtocol(image, &protocol, (void **)&loaded_image);
}

const char *status_name(EFI_STATUS status)
{
    static const struct {
        EFI_STATUS status;
        const char *name;
    } names[] = {
        {EFI_INVALID_PARAMETER, "invalid parameter"},
        {EFI_UNSUPPORTED, "not supported"},
        {EFI_NOT_READY, "not ready"},
        {EFI_DEVICE_ERROR, "device error"},
        {EFI_WRITE_PROTECTED, "write-protected"},
        {EFI_OUT_OF_RESOURCES, "out of resources"},
        {EFI_VOLUME_CORRUPTED, "volume corrupted"},
        {EFI_VOLUME_FULL, "volume full"},
        {EFI_NO_MEDIA, "no media"},
        {EFI_MEDIA_CHANGED, "media changed"},
        {EFI_NOT_FOUND, "not found"},
        {EFI_ACCESS_DENIED, "access denied"},
        {EFI_TIMEOUT, "timed out"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].status == status) {
            return names[i].name;
        }
    }
    static char number[sizeof "status 0x8000000000000000"];
    text_format(number, sizeof number, "status 0x%lx", status);
    return number;
}

const void *configuration_table(const EFI_GUID *guid)
{
    for (size_t i = 0; i < system_table->NumberOfTableEntries; i++) {
        if (memcmp(&system_table->ConfigurationTable[i].VendorGuid, guid, sizeof *guid) == 0) {
            return system_table->ConfigurationTable[i].VendorTable;
        }
    }
    return NULL;
}

/* Firmware without Secure Boot has no such variable. If it is there and cannot be read, the safe answer is "on". */
bool secure_boot_is_on(void)
{
    EFI_GUID guid = EFI_GLOBAL_VARIABLE;
    uint8_t value = 0;
    UINTN size = sizeof value;
    EFI_STATUS status = system_table->RuntimeServices->GetVariable(L"SecureBoot", &guid, NULL, &size, &value);
    return status == EFI_SUCCESS ? value != 0 : status != EFI_NOT_FOUND;
}
