/*
 * modelctl.efi [OPTIONS]   resets the model, with these options and the defaults for the rest
 * modelctl.efi report      prints its counters, and checks that the CPU is as it was at that reset
 */
#include "tests/model/firmware/protocols.h"

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *table);

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *table)
{
    EFI_GUID guid = MODEL_CONTROL_GUID;
    struct model_control *control;
    if (table->BootServices->LocateProtocol(&guid, NULL, (void **)&control) == EFI_SUCCESS)
        return control->run(image);
    table->ConOut->OutputString(table->ConOut, L"model: error: the model is not loaded\r\n");
    return EFI_NOT_FOUND;
}
