#include "tests/model/firmware/image.h"

EFI_LOADED_IMAGE *image_of(const EFI_SYSTEM_TABLE *table, EFI_HANDLE handle)
{
    EFI_GUID guid = LOADED_IMAGE_PROTOCOL;
    void *image = NULL;
    return table->BootServices->HandleProtocol(handle, &guid, &image) == EFI_SUCCESS ? image : NULL;
}

struct span command_line(const EFI_SYSTEM_TABLE *table, EFI_HANDLE handle, char text[COMMAND_BYTES])
{
    const EFI_LOADED_IMAGE *image = image_of(table, handle);
    size_t length = image ? image->LoadOptionsSize / sizeof(CHAR16) : 0;
    if (length >= COMMAND_BYTES)
        return (struct span){0};
    for (size_t i = 0; i < length; i++)
        text[i] = (char)((const CHAR16 *)image->LoadOptions)[i];
    text[length] = '\0';
    return span_of(text);
}
