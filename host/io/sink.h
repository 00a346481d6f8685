/* A seekable stream, as the sink of a binary writer. */
#pragma once

#include "lib/format/spool.h"

#include <stdio.h>

/* A failure also stays in the stream's error flag. */
static inline bool stream_write_at(void *file, uint64_t offset, const void *data, size_t bytes)
{
    return fseeko(file, (off_t)offset, SEEK_SET) == 0 && fwrite(data, 1, bytes, file) == bytes;
}
