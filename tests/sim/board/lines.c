#include "tests/sim/board/lines.h"

#include <stdlib.h>

/* A page leaves the caches once its writer has written so many others. */
#define CACHED_PAGES (16 * MIB / SMALL_PAGE_BYTES)

/* The masks have a bit for each line. */
struct page_lines {
    uint16_t writer, reader; /* counted from 1 */
    uint32_t written_at;
    uint64_t held, read_by_any, read_by_last;
};

struct transfer last_transfer;

static uint32_t pages_written[BOARD_CPUS_MAX + 1];

static void take_line(struct page_lines *page, unsigned cpu, uint64_t physical, uint64_t line)
{
    if (page->reader != cpu) {
        page->reader = (uint16_t)cpu;
        page->read_by_last = 0;
    }
    if (page->held & ~page->read_by_last & line) {
        last_transfer =
            (struct transfer){true, !(page->read_by_any & line), page->writer - 1U, physical / CACHE_LINE_BYTES};
    }
    page->read_by_any |= line;
    page->read_by_last |= line;
}

static struct page_lines *page_at(struct stretch *stretch, uint64_t physical)
{
    if (!stretch->pages) {
        stretch->pages = calloc(stretch->bytes / SMALL_PAGE_BYTES, sizeof *stretch->pages);
    }
    if (!stretch->pages) {
        give_up("the host is out of memory");
    }
    return &stretch->pages[(physical - stretch->start) / SMALL_PAGE_BYTES];
}

uint64_t lines_access(unsigned cpu, struct stretch *stretch, uint64_t physical, enum x86_access access)
{
    bool is_region = stretch->kind == STRETCH_REGION || stretch->kind == STRETCH_UNALIASED;
    cpu++;
    bool is_private = !stretch->several_writers && stretch->writer == cpu;
    if (shape.cpus == 1 || !is_region || (access != X86_WRITE && !stretch->writer) ||
        (access == X86_READ && is_private)) {
        return 0;
    }
    struct page_lines *page = page_at(stretch, physical);
    uint64_t line = BIT(physical % SMALL_PAGE_BYTES / CACHE_LINE_BYTES);
    if (pages_written[page->writer] - page->written_at > CACHED_PAGES) {
        page->held = 0;
    }
    bool is_foreign = page->held && page->writer != cpu;
    if (is_foreign && access != X86_FLUSH) {
        take_line(page, cpu, physical, line);
    }
    if (access == X86_WRITE) {
        pages_written[cpu] += page->writer != cpu || !page->held;
        *page = (struct page_lines){.writer = (uint16_t)cpu, .written_at = pages_written[cpu], .held = UINT64_MAX};
        stretch->several_writers |= stretch->writer && stretch->writer != cpu;
        stretch->writer = cpu;
        return SMALL_PAGE_BYTES;
    }
    bool by_line = is_foreign || (access == X86_FLUSH && page->held);
    page->held &= access == X86_READ ? UINT64_MAX : bits_if(by_line, ~line);
    return by_line ? CACHE_LINE_BYTES : SMALL_PAGE_BYTES;
}
