/* Starts the probe once for each of the files \options\1, \options\2, ..., with that file's bytes as LoadOptions. */
#include "tests/qemu/loader/loader.h"

#define OPTIONS_BYTES_MAX 512
#define NAME_LENGTH_MAX   32

static EFI_LOADED_IMAGE *image_of(EFI_HANDLE handle)
{
    void *image = NULL;
    BS->HandleProtocol(handle, &LoadedImageProtocol, &image);
    return image;
}

static void start_with(EFI_HANDLE self, EFI_FILE *file)
{
    static UINT8 options[OPTIONS_BYTES_MAX];
    UINTN size = sizeof options;
    EFI_HANDLE probe = load_probe(self);
    if (probe && file->Read(file, &size, options) == EFI_SUCCESS) {
        image_of(probe)->LoadOptions = options;
        image_of(probe)->LoadOptionsSize = (UINT32)size;
        BS->StartImage(probe, NULL, NULL);
    }
}

EFI_STATUS efi_main(EFI_HANDLE self, EFI_SYSTEM_TABLE *system)
{
    InitializeLib(self, system);
    EFI_FILE *root = LibOpenRoot(image_of(self)->DeviceHandle);
    for (UINTN number = 1;; number++) {
        CHAR16 name[NAME_LENGTH_MAX];
        SPrint(name, sizeof name, L"\\options\\%d", number);
        EFI_FILE *file;
        if (root->Open(root, &file, name, EFI_FILE_MODE_READ, 0) != EFI_SUCCESS) {
            return RT->ResetSystem(EfiResetShutdown, EFI_SUCCESS, 0, NULL);
        }
        start_with(self, file);
        file->Close(file);
    }
}
