#include "lib/board/topology.h"

#include "lib/board/window.h"

#define SUBLEAVES_MAX 8U

#define EXTENDED_ECX_TOPOLOGY BIT(22)

/* Each count of threads is one less than it means. */
#define CPUID_CACHE_SHARING 0x8000001DU
#define SHARING_EAX_LEVEL   BITS(7, 5)
#define SHARING_EAX_THREADS BITS(25, 14)
#define CPUID_CORE          0x8000001EU
#define CORE_EBX_THREADS    BITS(15, 8)
#define CPUID_LEVELS        0x80000026U
#define LEVELS_EAX_SHIFT    BITS(4, 0)
#define LEVELS_ECX_TYPE     BITS(15, 8)
#define LEVEL_CCX           2U
#define CCX_CACHE_LEVEL     3U
#define FIRMWARE_ID_SOCKET  BITS(31, 16)

/* The first APIC id of the group. Shifted ids could collide, since groups on one part may differ in size. */
static uint32_t group_id(uint32_t apic_id, uint64_t threads)
{
    uint64_t span = 1;
    while (span < threads) {
        span *= 2;
    }
    return (uint32_t)(apic_id & ~(span - 1));
}

/* How many APIC ids a CCX spans, or 0 if CPUID does not say. */
static uint64_t ccx_threads(cpuid_reader *read)
{
    for (uint32_t i = 0; i < SUBLEAVES_MAX; i++) {
        struct cpuid_regs level = read(CPUID_LEVELS, i);
        if (field_get(level.ecx, LEVELS_ECX_TYPE) == LEVEL_CCX) {
            return BIT(field_get(level.eax, LEVELS_EAX_SHIFT));
        }
    }
    for (uint32_t i = 0; i < SUBLEAVES_MAX; i++) {
        uint32_t cache = read(CPUID_CACHE_SHARING, i).eax;
        if (field_get(cache, SHARING_EAX_LEVEL) == CCX_CACHE_LEVEL) {
            return field_get(cache, SHARING_EAX_THREADS) + 1;
        }
    }
    return 0;
}

void topology_locate(cpuid_reader *read, struct board_cpu *cpu)
{
    cpu->ccx_id = (uint32_t)field_make(cpu->socket, FIRMWARE_ID_SOCKET);
    cpu->core_id = cpu->ccx_id | cpu->core;
    if (read(CPUID_EXTENDED, 0).ecx & EXTENDED_ECX_TOPOLOGY) {
        cpu->core_id = group_id(cpu->apic_id, field_get(read(CPUID_CORE, 0).ebx, CORE_EBX_THREADS) + 1);
        uint64_t threads = ccx_threads(read);
        if (threads) {
            cpu->ccx_id = group_id(cpu->apic_id, threads);
        }
    }
}

struct board_node *board_find_node(const struct board *board, uint32_t id)
{
    for (unsigned i = 0; board->nodes && i < board->node_count; i++) {
        if (board->nodes[i].id == id) {
            return &board->nodes[i];
        }
    }
    return NULL;
}

enum reach board_reach(const struct board *board, unsigned cpu, uint32_t node)
{
    const struct board_cpu *from = &board->cpus[cpu];
    const struct board_node *to = board_find_node(board, node);
    if (!to || to->socket == SOCKET_UNKNOWN || from->node == NODE_UNKNOWN || board->nodes_doubtful) {
        return REACH_UNKNOWN;
    }
    if (node == from->node) {
        return REACH_OWN_NODE;
    }
    return to->socket == from->socket ? REACH_OTHER_NODE : REACH_OTHER_SOCKET;
}
