/* Where CPUs, memory and modified lines are. A simulation supplies home_of() and holder_of() for its own board. */
#pragma once

#include "tests/model/cpu.h"

enum cpu_distance {
    SAME_CORE,
    SAME_CCX,
    SAME_NODE,
    SAME_SOCKET,
    ACROSS_SOCKETS
};

static inline enum cpu_distance cpu_distance(const struct cpu *a, const struct cpu *b)
{
    if (a->socket != b->socket)
        return ACROSS_SOCKETS;
    if (a->node != b->node)
        return SAME_SOCKET;
    if (a->ccx != b->ccx)
        return SAME_NODE;
    return a->core == b->core ? SAME_CORE : SAME_CCX;
}

/* The memory that holds an address. */
struct home {
    uint32_t node;
    bool has_cpus;
};

struct home home_of(uint64_t physical);

/* The other CPU whose cache has a line that it wrote. */
struct holder {
    const struct cpu *writer; /* NULL if there is none, or if the asking CPU has fetched the line since */
    bool first_reader;        /* the line is still modified; for a later reader it is owned */
};

/* Ask once for each access that is observed, after it has run. */
struct holder holder_of(struct cpu *cpu, uint64_t physical, bool store);
