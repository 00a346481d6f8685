/* The memory that the checks work in. All of it is found before the first one runs. */
#pragma once

#include "lib/machine.h"

/* A CPU's own has data from the start, room for a copy of a program, and at the end the lines that it shares. */
#define OWN_DATA_BYTES  (512 * KIB)
#define OWN_CODE_OFFSET (768 * KIB)
#define OWN_BYTES       MIB

/* Enough for the cold lines of check_cold, or for a short walk. */
#define SMALL_BYTES (64 * KIB)

/* In another socket, the lines to share come after that. */
#define FAR_BYTES (256 * KIB)

/* Past every Zen's L2, and within its L3. */
#define L3_FOOTPRINT (4 * MIB)

#define SPREAD_MAX     6U
#define BARE_NODES_MAX 4U

/* A region, or why there is none. */
struct memory {
    struct region region;
    struct outcome lack;
};

struct cpu_memory {
    struct memory own, other_node, other_socket;
    unsigned slice; /* its part of the WC and UC regions */
};

struct board_memory {
    struct memory wc, uc;       /* SMALL_BYTES for each CPU */
    struct memory l3, gigabyte; /* for loads alone, so all CPUs share them */

    /* Between them, these have each bit of a physical address set and clear, as far as free memory allows. */
    struct memory spread[SPREAD_MAX];
    unsigned spread_count;

    struct memory bare_nodes[BARE_NODES_MAX]; /* in nodes that have no CPUs */
    unsigned bare_node_count;
};

/* False, with an ERROR, only if the CPU has no memory of its own. */
bool cpu_memory_open(struct cpu_memory *memory, const struct machine *machine, unsigned cpu, struct outcome *outcome);
void cpu_memory_close(struct cpu_memory *memory, const struct machine *machine);

void board_memory_open(struct board_memory *memory, const struct machine *machine, unsigned cpu_count);
void board_memory_close(struct board_memory *memory, const struct machine *machine);
