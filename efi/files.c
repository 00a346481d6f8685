#include "efi/files.h"

#include "lib/base/bits.h"
#include "lib/base/text.h"

#define MODE_READ   EFI_FILE_MODE_READ
#define MODE_WRITE  (MODE_READ | EFI_FILE_MODE_WRITE)
#define MODE_CREATE (MODE_WRITE | EFI_FILE_MODE_CREATE)

#define FAT_NAME_SIZE      256
#define FOLDER_ENTRIES_MAX 65536 /* FAT's limit, which also ends the walk of a damaged folder */
#define TEMPORARIES_MAX    99

union file_info {
    EFI_FILE_INFO info;
    uint8_t room[sizeof(EFI_FILE_INFO) + FAT_NAME_SIZE * sizeof(CHAR16)];
};

static const char *cause_of(EFI_STATUS status)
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

static bool succeeded(EFI_STATUS status, const char *verb, const char *path, struct outcome *outcome)
{
    return status == EFI_SUCCESS ||
           outcome_set(outcome, VERDICT_ERROR, "cannot %s %s: %s", verb, path, cause_of(status));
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

static EFI_STATUS open_part(const char *path, size_t length, uint64_t mode, uint64_t attributes, EFI_FILE **handle)
{
    EFI_GUID guid = EFI_SIMPLE_FILE_SYSTEM_PROTOCOL_GUID;
    EFI_SIMPLE_FILE_SYSTEM_PROTOCOL *volume;
    if (boot_services->HandleProtocol(loaded_image->DeviceHandle, &guid, (void **)&volume) != EFI_SUCCESS) {
        return EFI_NO_MAPPING;
    }
    EFI_FILE *root;
    EFI_STATUS status = volume->OpenVolume(volume, &root);
    if (status == EFI_SUCCESS) {
        CHAR16 wide[FILE_PATH_SIZE + 1];
        widen_path(wide, path, length);
        status = root->Open(root, handle, wide, mode, attributes);
        root->Close(root);
    }
    return status;
}

static EFI_STATUS open_path(const char *path, uint64_t mode, EFI_FILE **handle)
{
    return open_part(path, text_length(path), mode, 0, handle);
}

static EFI_STATUS get_info(EFI_FILE *handle, union file_info *info)
{
    EFI_GUID guid = EFI_FILE_INFO_ID;
    UINTN size = sizeof *info;
    return handle->GetInfo(handle, &guid, &size, info);
}

static EFI_STATUS look_up(const char *path, uint64_t mode, union file_info *info)
{
    EFI_FILE *handle;
    EFI_STATUS status = open_path(path, mode, &handle);
    if (status == EFI_SUCCESS) {
        status = get_info(handle, info);
        handle->Close(handle);
    }
    return status;
}

/* ERROR unless `path` is a file that opens in `mode`. */
static bool look_up_file(const char *path, uint64_t mode, union file_info *info, struct outcome *outcome)
{
    const char *verb = mode == MODE_READ ? "read" : "replace";
    if (!succeeded(look_up(path, mode, info), verb, path, outcome)) {
        return false;
    }
    return !(info->info.Attribute & EFI_FILE_DIRECTORY) ||
           outcome_set(outcome, VERDICT_ERROR, "cannot %s %s: it is a folder", verb, path);
}

bool file_exists(const char *path)
{
    union file_info info;
    EFI_STATUS status = look_up(path, MODE_READ, &info);
    return status != EFI_NOT_FOUND && status != EFI_NO_MAPPING;
}

bool file_size(const char *path, uint64_t *size, struct outcome *outcome)
{
    union file_info info = {0};
    bool found = look_up_file(path, MODE_READ, &info, outcome);
    *size = info.info.FileSize;
    return found;
}

bool file_read_at(const char *path, uint64_t offset, void *bytes, size_t *size, struct outcome *outcome)
{
    EFI_FILE *handle;
    EFI_STATUS status = open_path(path, MODE_READ, &handle);
    if (status == EFI_SUCCESS) {
        status = handle->SetPosition(handle, offset);
        status = status == EFI_SUCCESS ? handle->Read(handle, size, bytes) : status;
        handle->Close(handle);
    }
    return succeeded(status, "read", path, outcome);
}

void folder_visit(const char *path, void (*visit)(void *context, const CHAR16 *name), void *context)
{
    union file_info entry;
    EFI_FILE *folder;
    if (look_up(path, MODE_READ, &entry) != EFI_SUCCESS || !(entry.info.Attribute & EFI_FILE_DIRECTORY) ||
        open_path(path, MODE_READ, &folder) != EFI_SUCCESS) {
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

static EFI_STATUS create_with_folders(const char *path, EFI_FILE **handle)
{
    for (size_t i = 1; path[i]; i++) {
        if (is_path_separator(path[i])) {
            EFI_FILE *folder;
            EFI_STATUS status = open_part(path, i, MODE_READ, 0, &folder);
            status = status == EFI_NOT_FOUND ? open_part(path, i, MODE_CREATE, EFI_FILE_DIRECTORY, &folder) : status;
            if (status != EFI_SUCCESS) {
                return status;
            }
            folder->Close(folder);
        }
    }
    return open_path(path, MODE_CREATE, handle);
}

static bool choose_temporary(struct file *file, struct outcome *outcome)
{
    for (unsigned number = 1; number <= TEMPORARIES_MAX; number++) {
        text_format(file->temporary, sizeof file->temporary, "%s.%u.tmp", file->path, number);
        if (!file_exists(file->temporary)) {
            return true;
        }
    }
    return outcome_set(outcome, VERDICT_ERROR, "cannot replace %s: delete the .tmp files beside it", file->path);
}

bool file_create(struct file *file, const char *path, bool overwrite, struct outcome *outcome)
{
    *file = (struct file){0};
    if (!path_valid(path, outcome)) {
        return false;
    }
    text_format(file->path, sizeof file->path, "%s", path);
    if (file_exists(path)) {
        union file_info info = {0};
        if (!look_up_file(path, MODE_WRITE, &info, outcome)) {
            return false;
        }
        if (!overwrite) {
            return outcome_set(outcome, VERDICT_ERROR, "%s exists; choose another name, or add --force to replace it",
                               path);
        }
        if (!choose_temporary(file, outcome)) {
            return false;
        }
    }
    EFI_FILE *handle = NULL;
    EFI_STATUS status = create_with_folders(*file->temporary ? file->temporary : path, &handle);
    file->handle = status == EFI_SUCCESS ? handle : NULL;
    return succeeded(status, "create", path, outcome);
}

bool file_write_at(struct file *file, uint64_t offset, const void *bytes, size_t size, struct outcome *outcome)
{
    UINTN written = size;
    EFI_STATUS status = file->handle->SetPosition(file->handle, offset);
    status = status == EFI_SUCCESS ? file->handle->Write(file->handle, &written, (void *)bytes) : status;
    return succeeded(status == EFI_SUCCESS && written < size ? EFI_VOLUME_FULL : status, "write", file->path, outcome);
}

bool file_flush(struct file *file, struct outcome *outcome)
{
    return succeeded(file->handle->Flush(file->handle), "write", file->path, outcome);
}

static EFI_STATUS rename_to(EFI_FILE *handle, const char *path)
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

/* FAT cannot rename over a file. Between the two steps the new one is already complete, under its temporary name. */
static bool replace_older_file(struct file *file, struct outcome *outcome)
{
    EFI_FILE *older;
    EFI_STATUS status = open_path(file->path, MODE_WRITE, &older);
    status = status == EFI_SUCCESS ? older->Delete(older) : status;
    status = status == EFI_SUCCESS ? rename_to(file->handle, file->path) : status;
    return status == EFI_SUCCESS || outcome_set(outcome, VERDICT_ERROR, "cannot replace %s: %s; the new file is %s",
                                                file->path, cause_of(status), file->temporary);
}

bool file_close(struct file *file, struct outcome *outcome)
{
    if (!file_flush(file, outcome)) {
        file_discard(file);
        return false;
    }
    bool in_place = !*file->temporary || replace_older_file(file, outcome);
    file_abandon(file);
    return in_place;
}

void file_abandon(struct file *file)
{
    file->handle->Close(file->handle);
    file->handle = NULL;
}

void file_discard(struct file *file)
{
    if (file->handle) {
        file->handle->Delete(file->handle);
        file->handle = NULL;
    }
}
