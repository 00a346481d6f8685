/* The simulated board's CPUs, nodes and memory map. The model's side includes this too, so it has no type of lib/'s. */
#pragma once

#include "lib/base/bits.h"

#define BOARD_CPUS_MAX 1024U

/* As on an AMD server: memory up to 2 GiB, devices up to 4 GiB, and a gap for HyperTransport just under 1 TiB. */
#define LOW_MEMORY_START MIB
#define DEVICES_START    (2 * GIB)
#define DEVICES_END      (4 * GIB)
#define RESERVED_START   (1012 * GIB)
#define RESERVED_END     (1024 * GIB)
#define HPET_ADDRESS     UINT64_C(0xFED00000)
#define APIC_ADDRESS     UINT64_C(0xFEE00000)
#define SMALL_PAGE_BYTES (4 * KIB)

/* Firmware's pool, and then the image. Here a physical address is also the host's. build.mk links at the second. */
#define POOL_START  UINT64_C(0x10000000)
#define IMAGE_START UINT64_C(0x70000000)

extern struct shape {
    uint64_t cpus, sockets;
    uint64_t nodes, ccxs, threads; /* of a socket, a node and a core */
    uint64_t far_nodes;            /* with memory and no CPUs; they come last */
    uint64_t node_mib;
    uint64_t ns_per_instruction;
} shape;

/* Each is numbered across the board. */
struct position {
    uint32_t apic_id, core, ccx, node, socket;
};

struct position shape_position(unsigned cpu);

static inline unsigned shape_nodes_with_cpus(void)
{
    return (unsigned)(shape.sockets * shape.nodes);
}

static inline unsigned shape_nodes(void)
{
    return shape_nodes_with_cpus() + (unsigned)shape.far_nodes;
}

/* Where a node's memory begins; for the node after the last, where all memory ends. The gaps may lie within. */
uint64_t shape_node_start(unsigned node);
unsigned shape_node_at(uint64_t physical);

/* The time on the board, in nanoseconds, as the running CPU sees it. */
extern uint64_t board_ns;
