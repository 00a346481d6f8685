/*
 * Files on the volume that the probe was loaded from. A path starts at its root, with / or \ between the names.
 * Every failure is an ERROR that names the file and the cause. Call these on the boot CPU, outside a visit.
 */
#pragma once

#include "efi/firmware.h"
#include "lib/cli/path.h"

#define FILE_PATH_SIZE (PATH_LENGTH_MAX + sizeof ".99.tmp")

/* A file that is being written. */
struct file {
    EFI_FILE *handle; /* NULL once it is closed or discarded */
    char path[FILE_PATH_SIZE];
    char temporary[FILE_PATH_SIZE]; /* where it is written while an older file has its name, or empty */
};

/* Makes missing folders. With `overwrite`, an older file of that name stays whole until file_close succeeds. */
bool file_create(struct file *file, const char *path, bool overwrite, struct outcome *outcome);

bool file_write_at(struct file *file, uint64_t offset, const void *bytes, size_t size, struct outcome *outcome);

/* Puts what was written on the medium, so that it survives a power cut. */
bool file_flush(struct file *file, struct outcome *outcome);

/* A file that cannot be completed is deleted. */
bool file_close(struct file *file, struct outcome *outcome);

/* Deletes what was written. It does nothing after file_close or a failed file_create. */
void file_discard(struct file *file);

/* Closes the file as far as it got, after a write has failed. */
void file_abandon(struct file *file);

/* Also true for a name that is there and cannot be opened. False without a volume. */
bool file_exists(const char *path);

bool file_size(const char *path, uint64_t *size, struct outcome *outcome);

/* Reads at most `*size` bytes, and sets it to how many there were. */
bool file_read_at(const char *path, uint64_t offset, void *bytes, size_t *size, struct outcome *outcome);

/* Calls `visit` with each name in the folder, if there is such a folder. */
void folder_visit(const char *path, void (*visit)(void *context, const CHAR16 *name), void *context);
