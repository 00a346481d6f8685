/* What the model asks about memory, answered from the simulated board. */
#include "tests/model/core/topology.h"
#include "tests/sim/board/lines.h"
#include "tests/sim/board/space.h"
#include "tests/sim/model/current.h"

#define BITS_PER_LEVEL 9

uint64_t memory_page_bytes(enum page_size size)
{
    return SMALL_PAGE_BYTES << (BITS_PER_LEVEL * size);
}

struct mapping memory_translate(const struct cpu *cpu, uint64_t address)
{
    (void)cpu;
    struct view view = space_view(address);
    if (!view.stretch) {
        return (struct mapping){0};
    }
    return (struct mapping){
        .present = true,
        .physical = view.physical + (address - view.linear),
        .page_size = (enum page_size)view.level,
        .pat_index = view.caching,
    };
}

enum memory_type memory_type(const struct mapping *mapping)
{
    static const enum memory_type pat[] = {[CACHING_WB] = TYPE_WB, [CACHING_WC] = TYPE_WC, [CACHING_UC] = TYPE_UC};
    return pat[mapping->pat_index];
}

bool memory_is_device(uint64_t physical)
{
    return physical >= DEVICES_START && physical < DEVICES_END;
}

size_t memory_read(const struct cpu *cpu, uint64_t address, uint8_t *to, size_t bytes)
{
    (void)cpu;
    return space_read(address, to, bytes);
}

struct home home_of(uint64_t physical)
{
    unsigned node = shape_node_at(physical);
    return (struct home){node, node < shape_nodes_with_cpus()};
}

enum distance memory_distance(const struct cpu *cpu, uint64_t physical)
{
    struct home home = home_of(physical);
    if (home.node == cpu->node || memory_is_device(physical)) {
        return LOCAL;
    }
    return home.has_cpus && home.node / shape.nodes != cpu->socket ? OTHER_SOCKET : OTHER_NODE;
}

struct holder holder_of(struct cpu *cpu, uint64_t physical, bool store)
{
    (void)cpu;
    (void)store;
    bool found = last_transfer.happened && last_transfer.line == physical / CACHE_LINE_BYTES;
    return (struct holder){found ? &cpus[last_transfer.writer] : NULL, found && last_transfer.first};
}
