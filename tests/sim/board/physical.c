#include "tests/sim/board/physical.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define STRETCHES_MAX (64 * BOARD_CPUS_MAX)
#define GIVE_UP       2

extern const char image_end[] __asm__("_end");

static struct stretch *stretches[STRETCHES_MAX]; /* by address */
static size_t count;

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fputs("ibssim: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    _Exit(GIVE_UP);
}

static size_t index_from(uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (stretches[middle]->start + stretches[middle]->bytes <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct stretch *physical_from(uint64_t address)
{
    size_t index = index_from(address);
    return index < count ? stretches[index] : NULL;
}

struct stretch *physical_at(uint64_t address)
{
    struct stretch *stretch = physical_from(address);
    return stretch && stretch->start <= address ? stretch : NULL;
}

/* The pool must lie at its own address, as programs are handed pointers into it. The rest does so if it can. */
static uint8_t *host_memory(uint64_t start, uint64_t bytes, enum stretch_kind kind)
{
    if (kind == STRETCH_IMAGE) {
        return (uint8_t *)start;
    }
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (kind == STRETCH_POOL ? MAP_FIXED_NOREPLACE : 0);
    void *host = mmap((void *)start, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (host == MAP_FAILED) {
        give_up("the host has no room for %lu bytes of the board's memory at 0x%lx: %s", bytes, start, strerror(errno));
    }
    return host;
}

struct stretch *physical_add(uint64_t start, uint64_t bytes, enum stretch_kind kind)
{
    size_t index = index_from(start);
    struct stretch *stretch = count < STRETCHES_MAX ? malloc(sizeof *stretch) : NULL;
    if (!stretch || (index < count && stretches[index]->start < start + bytes)) {
        give_up("%lu bytes at 0x%lx are in use, or one allocation too many", bytes, start);
    }
    *stretch = (struct stretch){.start = start, .bytes = bytes, .host = host_memory(start, bytes, kind), .kind = kind};
    memmove(&stretches[index + 1], &stretches[index], (count++ - index) * sizeof(struct stretch *));
    return stretches[index] = stretch;
}

/* An unmapped page lies between any two, so that an overrun is a crash. */
struct stretch *physical_add_to_pool(uint64_t bytes)
{
    uint64_t start = POOL_START;
    bytes = round_up(max_u64(min_u64(bytes, IMAGE_START), 1), SMALL_PAGE_BYTES);
    for (size_t i = index_from(start); start + bytes < IMAGE_START; i++) {
        if (start + bytes < stretches[i]->start) {
            return physical_add(start, bytes, STRETCH_POOL);
        }
        start = stretches[i]->start + stretches[i]->bytes + SMALL_PAGE_BYTES;
    }
    return NULL;
}

void physical_remove(struct stretch *stretch)
{
    size_t index = index_from(stretch->start);
    memmove(&stretches[index], &stretches[index + 1], (--count - index) * sizeof(struct stretch *));
    munmap(stretch->host, stretch->bytes);
    free(stretch->pages);
    free(stretch);
}

void physical_open(void)
{
    physical_add(IMAGE_START, round_up((uintptr_t)image_end, SMALL_PAGE_BYTES) - IMAGE_START, STRETCH_IMAGE);
    physical_add(HPET_ADDRESS, SMALL_PAGE_BYTES, STRETCH_DEVICE);
    physical_add(APIC_ADDRESS, SMALL_PAGE_BYTES, STRETCH_DEVICE);
}
