/* The path of a file on the boot volume: from its root, with / or \ between the names. */
#pragma once

#include "lib/base/outcome.h"

#define PATH_LENGTH_MAX 200 /* FAT's own limit is 260, and a temporary name needs some room */

static inline bool is_path_separator(char character)
{
    return character == '/' || character == '\\';
}

/* ERROR, with the reason, unless FAT can hold a file of that name. */
bool path_valid(const char *path, struct outcome *outcome);
