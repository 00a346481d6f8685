/* The memory that generated programs run in. No two CPUs share a line of it, and no page of it changes its type. */
#pragma once

#include "lib/machine.h"

struct slice {
    uint64_t physical; /* 0 if the board has no such memory to spare */
    enum reach reach;
};

/* One CPU's. Each has 2 MiB, but for the last, which is a chunk. */
struct slices {
    struct slice near[MEMORY_UC + 1]; /* by type */
    struct slice other_node, other_socket;
    struct slice in_1g_page;
};

struct arena {
    struct slices *slices; /* by CPU */
    struct region *regions;
    unsigned region_count;
};

/* Call arena_close even if this fails. */
bool arena_open(struct arena *arena, const struct machine *machine, const struct cpu_set *cpus,
                struct outcome *outcome);
void arena_close(struct arena *arena, const struct machine *machine);

/* A listing's window as this CPU can have it: 2M pages may stand in for 1G ones, and near memory for far. */
struct window slices_grant(const struct slices *slices, struct window wanted);

/* Likewise, and with the addresses and the reach that it then has. */
struct window slices_place(const struct slices *slices, struct window wanted);
