#include "efi/volume.h"

#include "lib/base/text.h"

#define FAT_NAME_SIZE      256
#define FOLDER_ENTRIES_MAX 65536 /* FAT's limit, which also ends the walk of a damaged folder */

union file_info {
    EFI_FILE_INFO info;
    uint8_t room[sizeof(EFI_FILE_INFO) + FAT_NAME_SIZE * sizeof(CHAR16)];
};

const char *volume_cause(EFI_STATUS status)
{
    switch (status) {
    case EFI_WRITE_PROTECTED:
        return "the volume is read-only";
    case EFI_VOLUME_FULL:
        return "the volume is full";
    case EFI_ACCESS_DENIED:
        return "it is marked read-only";
    case EFI_VOLUME_CORRUPTED:
        return "the volume is damaged";
    case EFI_NO_MAPPING:
        return "the probe was not loaded from a volume";
    case EFI_NOT_FOUND:
        return "a name on its path is not a folder";
    default:
        return status_name(status);
    }
}

bool volume_succeeded(EFI_STATUS status, const char *verb, const char *path, struct outcome *outcome)
{
    return status == EFI_SUCCESS ||
           outcome_set(outcome, VERDICT_ERROR, "cannot %s %s: %s", verb, path, volume_cause(status));
}

/* The first `length` characters, as firmware wants them: from the root, with single backslashes. */
static void widen_path(CHAR16 *wide, const char *path, size_t length)
{
    *wide++ = '\\';
    for (size_t i = 0; i < length; i++) {
        if (!is_path_separator(path[i])) {
            *wide++ = (CHAR16)path[i];
        } else if (wide[-1] != '\\') {
            *wide++ = '\\';
        }
    }
    *wide = 0;
}

static EFI_STATUS open_root(EFI_FILE **root)
{
    EFI_GUID guid = EFI_SIMPLE_FILE_SYSTEM_PROTOCOL_GUID;
    EFI_SIMPLE_FILE_SYSTEM_PROTOCOL *volume;
    if (boot_services->HandleProtocol(loaded_image->DeviceHandle, &guid, (void **)&volume) != EFI_SUCCESS) {
        return EFI_NO_MAPPING;
    }
    return volume->OpenVolume(volume, root);
}

EFI_STATUS volume_status(void)
{
    EFI_FILE *root;
    EFI_STATUS status = open_root(&root);
    if (status == EFI_SUCCESS) {
        root->Close(root);
    }
    return status;
}

uint64_t volume_free_bytes(void)
{
    union {
        EFI_FILE_SYSTEM_INFO info;
        uint8_t room[sizeof(EFI_FILE_SYSTEM_INFO) + FAT_NAME_SIZE * sizeof(CHAR16)];
    } volume;
    EFI_FILE *root;
    if (open_root(&root) != EFI_SUCCESS) {
        return UINT64_MAX;
    }
    EFI_GUID guid = EFI_FILE_SYSTEM_INFO_ID;
    UINTN size = sizeof volume;
    EFI_STATUS status = root->GetInfo(root, &guid, &size, &volume);
    root->Close(root);
    return status == EFI_SUCCESS ? volume.info.FreeSpace : UINT64_MAX;
}

/* EDK II 2025.02 does not mark a USB CD as read-only, and its FAT driver crashes when a write to one fails. */
static bool is_cd(void)
{
    EFI_GUID guid = EFI_DEVICE_PATH_PROTOCOL_GUID;
    EFI_DEVICE_PATH *node;
    if (boot_services->HandleProtocol(loaded_image->DeviceHandle, &guid, (void **)&node) != EFI_SUCCESS) {
        return false;
    }
    for (; !IsDevicePathEnd(node); node = NextDevicePathNode(node)) {
        if (DevicePathType(node) == MEDIA_DEVICE_PATH && DevicePathSubType(node) == MEDIA_CDROM_DP) {
            return true;
        }
    }
    return false;
}

static EFI_STATUS open_part(const char *path, size_t length, uint64_t mode, uint64_t attributes, EFI_FILE **handle)
{
    if (mode != OPEN_READ && is_cd()) {
        return EFI_WRITE_PROTECTED;
    }
    EFI_FILE *root;
    EFI_STATUS status = open_root(&root);
    if (status == EFI_SUCCESS) {
        CHAR16 wide[PATH_SIZE + 1];
        widen_path(wide, path, length);
        status = root->Open(root, handle, wide, mode, attributes);
        root->Close(root);
    }
    return status;
}

static EFI_STATUS get_info(EFI_FILE *handle, union file_info *info)
{
    EFI_GUID guid = EFI_FILE_INFO_ID;
    UINTN size = sizeof *info;
    return handle->GetInfo(handle, &guid, &size, info);
}

/* Its folder is known to exist, so "not found" comes from a volume that takes no new files, such as iPXE's. */
static EFI_STATUS create_part(const char *path, size_t length, uint64_t attributes, EFI_FILE **handle)
{
    EFI_STATUS status = open_part(path, length, OPEN_CREATE, attributes, handle);
    return status == EFI_NOT_FOUND ? EFI_WRITE_PROTECTED : status;
}

/* It looks first, because Windows marks some folders read-only, and firmware will not open those to create them. */
static EFI_STATUS make_folder(const char *path, size_t length)
{
    EFI_FILE *folder;
    EFI_STATUS status = open_part(path, length, OPEN_READ, 0, &folder);
    if (status == EFI_NOT_FOUND) {
        status = create_part(path, length, EFI_FILE_DIRECTORY, &folder);
    }
    if (status == EFI_SUCCESS) {
        union file_info info;
        bool is_file = get_info(folder, &info) == EFI_SUCCESS && !(info.info.Attribute & EFI_FILE_DIRECTORY);
        status = is_file ? EFI_NOT_FOUND : EFI_SUCCESS;
        folder->Close(folder);
    }
    return status;
}

EFI_STATUS volume_open(const char *path, uint64_t mode, EFI_FILE **handle)
{
    size_t length = text_length(path);
    for (size_t i = 1; mode == OPEN_CREATE && i < length; i++) {
        EFI_STATUS status = is_path_separator(path[i]) ? make_folder(path, i) : EFI_SUCCESS;
        if (status != EFI_SUCCESS) {
            return status;
        }
    }
    return mode == OPEN_CREATE ? create_part(path, length, 0, handle) : open_part(path, length, mode, 0, handle);
}

EFI_STATUS volume_rename(EFI_FILE *handle, const char *path)
{
    union file_info info;
    EFI_STATUS status = get_info(handle, &info);
    if (status != EFI_SUCCESS) {
        return status;
    }
    EFI_GUID guid = EFI_FILE_INFO_ID;
    widen_path((CHAR16 *)(info.room + SIZE_OF_EFI_FILE_INFO), path, text_length(path));
    info.info.Size = sizeof info;
    status = handle->SetInfo(handle, &guid, sizeof info, &info);
    return status == EFI_SUCCESS ? handle->Flush(handle) : status;
}

static EFI_STATUS look_up(const char *path, uint64_t mode, union file_info *info)
{
    EFI_FILE *handle;
    EFI_STATUS status = volume_open(path, mode, &handle);
    if (status == EFI_SUCCESS) {
        status = get_info(handle, info);
        handle->Close(handle);
    }
    return status;
}

bool volume_has(const char *path)
{
    union file_info info;
    return volume_status() == EFI_SUCCESS && look_up(path, OPEN_READ, &info) != EFI_NOT_FOUND;
}

bool volume_file_size(const char *path, uint64_t mode, uint64_t *size, struct outcome *outcome)
{
    const char *verb = mode == OPEN_READ ? "read" : "replace";
    union file_info info = {0};
    if (!volume_succeeded(look_up(path, mode, &info), verb, path, outcome)) {
        return false;
    }
    *size = info.info.FileSize;
    return !(info.info.Attribute & EFI_FILE_DIRECTORY) ||
           outcome_set(outcome, VERDICT_ERROR, "cannot %s %s: it is a folder", verb, path);
}

bool volume_read(const char *path, uint64_t offset, void *bytes, size_t *size, struct outcome *outcome)
{
    EFI_FILE *handle;
    EFI_STATUS status = volume_open(path, OPEN_READ, &handle);
    if (status == EFI_SUCCESS) {
        status = handle->SetPosition(handle, offset);
        status = status == EFI_SUCCESS ? handle->Read(handle, size, bytes) : status;
        handle->Close(handle);
    }
    return volume_succeeded(status, "read", path, outcome);
}

void volume_list(const char *path, void (*visit)(void *context, const CHAR16 *name), void *context)
{
    union file_info entry;
    EFI_FILE *folder;
    if (look_up(path, OPEN_READ, &entry) != EFI_SUCCESS || !(entry.info.Attribute & EFI_FILE_DIRECTORY) ||
        volume_open(path, OPEN_READ, &folder) != EFI_SUCCESS) {
        return;
    }
    for (unsigned i = 0; i < FOLDER_ENTRIES_MAX; i++) {
        UINTN size = sizeof entry;
        if (folder->Read(folder, &size, &entry) != EFI_SUCCESS || !size) {
            break;
        }
        visit(context, entry.info.FileName);
    }
    folder->Close(folder);
}
