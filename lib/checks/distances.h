/* Where loads found their data, by how far away it was: the table that follows the results of the group `share`. */
#pragma once

#include "lib/base/out.h"
#include "lib/ibs/sample.h"

enum distance {
    DISTANCE_SIBLING,
    DISTANCE_SAME_CCX,
    DISTANCE_OTHER_CCX,
    DISTANCE_OTHER_NODE,
    DISTANCE_OTHER_SOCKET,
    DISTANCE_FAR_HOLDER, /* the line is another socket's, and its memory the reader's own */
    DISTANCE_FAR_HOME,   /* the other way round */
    DISTANCE_OWN_DRAM,
    DISTANCE_NODE_DRAM,
    DISTANCE_SOCKET_DRAM,
    DISTANCE_BARE_NODE,
    DISTANCE_COUNT,
};

#define DATA_SOURCES 32U

struct distance_row {
    uint32_t by_source[DATA_SOURCES]; /* 0 also counts the loads that did not get past L2 */
    uint32_t remote_node, remote_socket, owned;
    uint32_t cpus;
    uint64_t cycles; /* the sum of their median latencies */
};

struct distances {
    struct distance_row rows[DISTANCE_COUNT];
    uint32_t sources_seen; /* in any check, one bit for each */
};

/* One CPU's row, from its loads and their median latency. */
struct distance_row distance_row_of(const struct ibs_cpu *cpu, const struct sample *samples, size_t count,
                                    uint64_t cycles);

void distances_add(struct distances *sum, const struct distances *one);

/* Nothing, if no row has been measured. */
void distances_print(const struct distances *distances, const struct ibs_cpu *cpu, const struct out *out);
