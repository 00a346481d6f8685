#include "tests/sim/board/shape.h"

struct shape shape;
uint64_t board_ns;

static uint64_t power_of_two_for(uint64_t count)
{
    uint64_t power = 1;
    while (power < count) {
        power *= 2;
    }
    return power;
}

/* Siblings have neighbouring numbers, as in QEMU. APIC ids leave gaps after a CCX and after a socket. */
struct position shape_position(unsigned cpu)
{
    uint64_t socket_ccxs = shape.nodes * shape.ccxs, ccx_cpus = shape.cpus / shape.sockets / socket_ccxs;
    uint64_t ccx = cpu / ccx_cpus, socket = ccx / socket_ccxs;
    uint64_t ccx_slot = socket * power_of_two_for(socket_ccxs) + ccx % socket_ccxs;
    return (struct position){
        .apic_id = (uint32_t)(ccx_slot * power_of_two_for(ccx_cpus) + cpu % ccx_cpus),
        .core = (uint32_t)(cpu / shape.threads),
        .ccx = (uint32_t)ccx,
        .node = (uint32_t)(ccx / shape.ccxs),
        .socket = (uint32_t)socket,
    };
}

/* The first node has the memory below the devices on top of its share. */
uint64_t shape_node_start(unsigned node)
{
    uint64_t start = DEVICES_END + node * shape.node_mib * MIB;
    return node ? start + (start > RESERVED_START ? RESERVED_END - RESERVED_START : 0) : 0;
}

unsigned shape_node_at(uint64_t physical)
{
    unsigned node = 0;
    while (node + 1 < shape_nodes() && shape_node_start(node + 1) <= physical) {
        node++;
    }
    return node;
}
