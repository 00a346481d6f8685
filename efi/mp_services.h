/* The MP Services protocol of the PI specification, which gnu-efi has no header for. */
#pragma once

#include <efi.h>

#define MP_SERVICES_GUID                                                                                               \
    {                                                                                                                  \
        0x3FDDA605, 0xA76E, 0x4F46,                                                                                    \
        {                                                                                                              \
            0xAD, 0x29, 0x12, 0xF4, 0x53, 0x1B, 0x3D, 0x08                                                             \
        }                                                                                                              \
    }

#define MP_PROCESSOR_ENABLED (1U << 1)
#define MP_PROCESSOR_HEALTHY (1U << 2)

#define MP_EXTENDED_LOCATION_WORDS 6

struct mp_processor {
    UINT64 apic_id;
    UINT32 status;
    UINT32 package, core, thread;
    UINT32 extended_location[MP_EXTENDED_LOCATION_WORDS]; /* newer firmware may fill it */
};

typedef void(EFIAPI *mp_procedure)(void *argument);

struct mp_services {
    EFI_STATUS(EFIAPI *get_number_of_processors)(struct mp_services *self, UINTN *count, UINTN *enabled);
    EFI_STATUS(EFIAPI *get_processor_info)(struct mp_services *self, UINTN number, struct mp_processor *info);
    EFI_STATUS(EFIAPI *startup_all_aps)
    (struct mp_services *self, mp_procedure procedure, BOOLEAN one_by_one, EFI_EVENT event, UINTN timeout_us,
     void *argument, UINTN **failed);
    EFI_STATUS(EFIAPI *startup_this_ap)
    (struct mp_services *self, mp_procedure procedure, UINTN number, EFI_EVENT event, UINTN timeout_us, void *argument,
     BOOLEAN *finished);
    void *switch_bsp;
    void *enable_disable_ap;
    EFI_STATUS(EFIAPI *who_am_i)(struct mp_services *self, UINTN *number);
};
