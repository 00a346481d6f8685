/*
 * The volume that the probe was loaded from. A path starts at its root, with / or \ between the names, and is shorter
 * than PATH_SIZE. Call these on the boot CPU, outside a step.
 */
#pragma once

#include "efi/firmware.h"
#include "lib/cli/path.h"

#define PATH_SIZE (PATH_LENGTH_MAX + sizeof ".99.tmp")

#define OPEN_READ   EFI_FILE_MODE_READ
#define OPEN_WRITE  (OPEN_READ | EFI_FILE_MODE_WRITE)
#define OPEN_CREATE (OPEN_WRITE | EFI_FILE_MODE_CREATE) /* missing folders too */

/* Whether the volume opens; EFI_NO_MAPPING if the probe came from none. */
EFI_STATUS volume_status(void);

/* UINT64_MAX if it is not known. */
uint64_t volume_free_bytes(void);

EFI_STATUS volume_open(const char *path, uint64_t mode, EFI_FILE **handle);
EFI_STATUS volume_rename(EFI_FILE *handle, const char *path);

/* What `status` means for a file, in words. */
const char *volume_cause(EFI_STATUS status);

/* Unless `status` is success, sets the ERROR "cannot VERB PATH: CAUSE". */
bool volume_succeeded(EFI_STATUS status, const char *verb, const char *path, struct outcome *outcome);

/* Also true for a name that cannot be opened, but false without a volume that opens. */
bool volume_has(const char *path);

/* ERROR unless `path` is a file that opens in `mode`, which is OPEN_READ or OPEN_WRITE. */
bool volume_file_size(const char *path, uint64_t mode, uint64_t *size, struct outcome *outcome);

/* Reads at most `*size` bytes, and sets it to how many there were. */
bool volume_read(const char *path, uint64_t offset, void *bytes, size_t *size, struct outcome *outcome);

/* Calls `visit` with each name in the folder, if there is such a folder. */
void volume_list(const char *path, void (*visit)(void *context, const CHAR16 *name), void *context);
