/* Sparse physical memory: only what is allocated has host memory behind it. */
#pragma once

#include "tests/sim/board/shape.h"

enum stretch_kind {
    STRETCH_POOL,
    STRETCH_REGION,
    STRETCH_UNALIASED, /* a region that has no mapping but its windows */
    STRETCH_IMAGE,
    STRETCH_DEVICE
};

struct stretch {
    uint64_t start, bytes;
    uint8_t *host;
    enum stretch_kind kind;

    /* For lines.c. A CPU's number counts from 1 here. */
    struct page_lines *pages;
    unsigned writer;
    bool several_writers;
};

/* The image and the devices. */
void physical_open(void);

/* `start` must be free. Both give zeroed memory; the second returns NULL if the pool is full. */
struct stretch *physical_add(uint64_t start, uint64_t bytes, enum stretch_kind kind);
struct stretch *physical_add_to_pool(uint64_t bytes);
void physical_remove(struct stretch *stretch);

/* NULL where there is nothing. */
struct stretch *physical_at(uint64_t address);

/* The first that ends above `address`, or NULL. */
struct stretch *physical_from(uint64_t address);

/* The host has failed, or the simulation is misused. Exits with status 2. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));
