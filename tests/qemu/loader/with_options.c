/*
 * Starts the probe once for each of the files \options\1, \options\2, ..., with that file's bytes as LoadOptions. The
 * same for \network\N, as iPXE would start a file called "latest"; and for \broken\N, from a volume that will not open.
 */
#include "tests/qemu/loader/loader.h"

#define OPTIONS_BYTES_MAX 512
#define NAME_LENGTH_MAX   32

static EFI_LOADED_IMAGE *image_of(EFI_HANDLE handle)
{
    void *image = NULL;
    BS->HandleProtocol(handle, &LoadedImageProtocol, &image);
    return image;
}

/* NOLINTBEGIN(readability-non-const-parameter): the protocol fixes the types */
static EFI_STATUS EFIAPI find_nothing(EFI_FILE *folder, EFI_FILE **file, CHAR16 *name, UINT64 mode, UINT64 attributes)
{
    (void)folder, (void)file, (void)name, (void)mode, (void)attributes;
    return EFI_NOT_FOUND;
}
/* NOLINTEND(readability-non-const-parameter) */

static EFI_STATUS EFIAPI close_nothing(EFI_FILE *file)
{
    (void)file;
    return EFI_SUCCESS;
}

static EFI_STATUS EFIAPI open_empty(EFI_SIMPLE_FILE_SYSTEM_PROTOCOL *volume, EFI_FILE **root)
{
    static EFI_FILE empty = {.Open = find_nothing, .Close = close_nothing};
    (void)volume;
    *root = &empty;
    return EFI_SUCCESS;
}

static EFI_STATUS EFIAPI fail_to_open(EFI_SIMPLE_FILE_SYSTEM_PROTOCOL *volume, EFI_FILE **root)
{
    (void)volume, (void)root;
    return EFI_DEVICE_ERROR;
}

/* `volume` is NULL for the real one. */
static void start_with(EFI_HANDLE self, EFI_FILE *file, EFI_SIMPLE_FILE_SYSTEM_PROTOCOL *volume)
{
    static UINT8 options[OPTIONS_BYTES_MAX];
    UINTN size = sizeof options;
    EFI_HANDLE probe = load_probe(self);
    if (!probe || file->Read(file, &size, options) != EFI_SUCCESS) {
        return;
    }
    EFI_LOADED_IMAGE *image = image_of(probe);
    image->LoadOptions = options;
    image->LoadOptionsSize = (UINT32)size;
    if (volume) {
        image->DeviceHandle = NULL;
        BS->InstallProtocolInterface(&image->DeviceHandle, &FileSystemProtocol, EFI_NATIVE_INTERFACE, volume);
        image->FilePath = FileDevicePath(NULL, L"latest");
    }
    BS->StartImage(probe, NULL, NULL);
}

static void start_with_each(EFI_HANDLE self, const CHAR16 *folder, EFI_SIMPLE_FILE_SYSTEM_PROTOCOL *volume)
{
    EFI_FILE *root = LibOpenRoot(image_of(self)->DeviceHandle);
    for (UINTN number = 1;; number++) {
        CHAR16 name[NAME_LENGTH_MAX];
        SPrint(name, sizeof name, L"\\%s\\%d", folder, number);
        EFI_FILE *file;
        if (root->Open(root, &file, name, EFI_FILE_MODE_READ, 0) != EFI_SUCCESS) {
            return;
        }
        start_with(self, file, volume);
        file->Close(file);
    }
}

EFI_STATUS efi_main(EFI_HANDLE self, EFI_SYSTEM_TABLE *system)
{
    static EFI_SIMPLE_FILE_SYSTEM_PROTOCOL network = {.OpenVolume = open_empty};
    static EFI_SIMPLE_FILE_SYSTEM_PROTOCOL broken = {.OpenVolume = fail_to_open};
    InitializeLib(self, system);
    start_with_each(self, L"options", NULL);
    start_with_each(self, L"network", &network);
    start_with_each(self, L"broken", &broken);
    return RT->ResetSystem(EfiResetShutdown, EFI_SUCCESS, 0, NULL);
}
