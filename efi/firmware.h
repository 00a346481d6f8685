/* What firmware hands the application. Its functions are called directly: the build gives them their ABI. */
#pragma once

#include <efi.h>
#include <stdbool.h>

extern EFI_SYSTEM_TABLE *system_table;
extern EFI_BOOT_SERVICES *boot_services;
extern EFI_HANDLE image_handle;
extern EFI_LOADED_IMAGE *loaded_image;

void firmware_start(EFI_HANDLE image, EFI_SYSTEM_TABLE *table);

/* A status in words, for a message. */
const char *status_name(EFI_STATUS status);

/* NULL if firmware has no such table. */
const void *configuration_table(const EFI_GUID *guid);

bool secure_boot_is_on(void);
