/* The files that a command line names, with those in its folders. */
#pragma once

#include "host/results/source.h"

#define FILES_MAX 100000

struct file_entry {
    struct file_entry *next;
    struct source source; /* its path and hints are filled in */
    size_t argument;      /* which one named it, from 0 */
    const char *within;   /* its path within that folder, or NULL if it was named itself */
};

/* All zero is an empty list. */
struct file_list {
    struct pool pool;
    LIST_OF(file_entry) entries;
    size_t count, argument_count;
};

#define FOR_EACH_FILE(entry, list)                                                                                     \
    for (struct file_entry * (entry) = (list)->entries.first; (entry); (entry) = (entry)->next)

/* Adds a file, or a folder's logs at any depth in the order of their names. False if it cannot, which it reports. */
bool files_add(struct file_list *list, const char *path, struct hints hints, bool with_captures);

/*
 * Reads them all as logs, and returns the worst status. One that is refused gets a boot that says so, so that it hides
 * no other and is not overlooked. *any_read is false if all were refused.
 */
enum exit_status files_read_logs(const struct file_list *list, bool *any_read);

void files_free(struct file_list *list);
