/* A binary file written through a buffer, so that a FAT driver sees few and large writes. */
#pragma once

#include "lib/base/bits.h"

#define SPOOL_BUFFER_BYTES (64 * KIB)

/* Stores all of `data` at `offset`, which is never past the end of the file, or returns false. */
struct sink {
    bool (*write_at)(void *context, uint64_t offset, const void *data, size_t bytes);
    void *context;
};

struct spool {
    struct sink sink;
    bool failed; /* from the first failure on, nothing more is written */
    uint64_t flushed_bytes;
    size_t buffered_bytes;
    uint8_t buffer[SPOOL_BUFFER_BYTES];
};

void spool_begin(struct spool *spool, struct sink sink);
void spool_put(struct spool *spool, const void *data, size_t bytes);
void spool_put_u32(struct spool *spool, uint32_t value);
void spool_put_u64(struct spool *spool, uint64_t value);

/* Flushes, then replaces bytes that were put earlier. */
void spool_patch(struct spool *spool, uint64_t offset, const void *data, size_t bytes);

static inline uint64_t spool_offset(const struct spool *spool)
{
    return spool->flushed_bytes + spool->buffered_bytes;
}
