/* A board on which no CPU holds another's line, for a model that has no topology. */
#pragma once

#include "tests/model/core/core.h"

#if __has_include("tests/model/core/topology.h")
#include "tests/model/core/topology.h"
#define CORE_OF(cpu) ((cpu)->core)
#define IS_BUSY(cpu) ((cpu)->busy)
#else
#define CORE_OF(cpu)   ((cpu)->index)
#define IS_BUSY(cpu)   ((cpu)->is_boot_cpu)
#define ARITHMETIC     0
#define L1_CACHE_BYTES (64 * KIB)
#define L2_CACHE_BYTES (512 * KIB)
#define L3_CACHE_BYTES (16 * MIB)
enum cpu_distance { SAME_CORE, SAME_CCX, SAME_NODE, SAME_SOCKET, ACROSS_SOCKETS };
struct home {
    bool has_cpus;
};
struct holder {
    const struct cpu *writer;
    bool first_reader;
};
#define cpu_distance(a, b)              SAME_CORE
#define home_of(physical)               ((struct home){true})
#define holder_of(cpu, physical, store) ((struct holder){0})
#endif
