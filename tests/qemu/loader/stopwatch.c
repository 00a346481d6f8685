/*
 * Prints each minute of guest time while the probe runs, under the five-minute watchdog that the boot manager armed.
 * With no probe on the volume it only waits, which shows that the watchdog does bite.
 */
#include "tests/qemu/loader/loader.h"

#define TIMER_UNITS_PER_MINUTE (60ULL * 10 * 1000 * 1000)

static void EFIAPI print_minute(EFI_EVENT event, void *context)
{
    static UINTN minutes;

    (void)event;
    (void)context;
    Print(L"loader: minute %ld\n", ++minutes);
}

EFI_STATUS efi_main(EFI_HANDLE self, EFI_SYSTEM_TABLE *system)
{
    EFI_EVENT timer = NULL;

    InitializeLib(self, system);
    BS->CreateEvent(EVT_TIMER | EVT_NOTIFY_SIGNAL, TPL_CALLBACK, print_minute, NULL, &timer);
    BS->SetTimer(timer, TimerPeriodic, TIMER_UNITS_PER_MINUTE);

    EFI_HANDLE probe = load_probe(self);
    EFI_STATUS status = probe ? BS->StartImage(probe, NULL, NULL) : WaitForSingleEvent(ST->ConIn->WaitForKey, 0);

    BS->CloseEvent(timer);
    return status;
}
