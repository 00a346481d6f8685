#include "lib/format/spool.h"

#include "lib/base/text.h"

static void write_at(struct spool *spool, uint64_t offset, const void *data, size_t bytes)
{
    if (!spool->failed && bytes) {
        spool->failed = !spool->sink.write_at(spool->sink.context, offset, data, bytes);
    }
}

static void flush(struct spool *spool)
{
    write_at(spool, spool->flushed_bytes, spool->buffer, spool->buffered_bytes);
    spool->flushed_bytes += spool->buffered_bytes;
    spool->buffered_bytes = 0;
}

void spool_begin(struct spool *spool, struct sink sink)
{
    spool->sink = sink;
    spool->failed = false;
    spool->flushed_bytes = 0;
    spool->buffered_bytes = 0;
}

void spool_put(struct spool *spool, const void *data, size_t bytes)
{
    for (const uint8_t *from = data; bytes;) {
        size_t part = min_u64(bytes, sizeof spool->buffer - spool->buffered_bytes);
        memcpy(spool->buffer + spool->buffered_bytes, from, part);
        spool->buffered_bytes += part;
        from += part;
        bytes -= part;
        if (spool->buffered_bytes == sizeof spool->buffer) {
            flush(spool);
        }
    }
}

void spool_put_u32(struct spool *spool, uint32_t value)
{
    spool_put(spool, &value, sizeof value);
}

void spool_put_u64(struct spool *spool, uint64_t value)
{
    spool_put(spool, &value, sizeof value);
}

void spool_patch(struct spool *spool, uint64_t offset, const void *data, size_t bytes)
{
    flush(spool);
    write_at(spool, offset, data, bytes);
}
