#include "lib/board/placement.h"

#include "lib/board/page_tables.h"
#include "lib/board/size.h"

/* Low memory has fixed-range memory types, and firmware needs it to start the other CPUs. */
#define LOWEST_ADDRESS (16 * MIB)

#define PLACE_TEXT_SIZE 32

/* How well a node suits a request. */
enum rank {
    RANK_NONE,
    RANK_LAST_RESORT,
    RANK_SECOND,
    RANK_BEST,
};

struct node_cpus {
    bool on_socket;
    bool elsewhere;
};

struct search {
    const struct free_memory *free_memory;
    uint64_t alignment;
    uint64_t bytes; /* with the page tables */
    bool place_exists;
    uint64_t largest_bytes; /* the most that would have fitted */
    enum rank rank;         /* of the best fit so far */
    uint64_t start;
    uint32_t node;
};

static struct node_cpus cpus_of_node(const struct board *board, uint32_t node, uint32_t socket)
{
    struct node_cpus found = {false, false};
    for (unsigned i = 0; i < board->cpu_count; i++) {
        if (board->cpus[i].node == node) {
            found.on_socket |= board->cpus[i].socket == socket;
            found.elsewhere |= board->cpus[i].socket != socket;
        }
    }
    return found;
}

static enum rank rank_if(bool suits)
{
    return suits ? RANK_BEST : RANK_NONE;
}

/* A node whose CPUs are on several sockets has its memory interleaved between them: it is neither near nor far. */
static enum rank rank_node(const struct board *board, const struct region_request *request, uint32_t node)
{
    const struct board_cpu *cpu = &board->cpus[request->cpu];
    struct node_cpus cpus = cpus_of_node(board, node, cpu->socket);
    enum rank nearness = cpus.on_socket ? RANK_SECOND : RANK_LAST_RESORT;
    switch (request->placement) {
    case PLACE_ANYWHERE:
        return node == cpu->node ? RANK_BEST : nearness;
    case PLACE_LOCAL:
        return rank_if(node == cpu->node && !cpus.elsewhere);
    case PLACE_OTHER_NODE:
        if (node == cpu->node || cpu->node == NODE_UNKNOWN) {
            return RANK_NONE;
        }
        if (cpus.on_socket) {
            return RANK_BEST;
        }
        return cpus.elsewhere ? RANK_SECOND : RANK_LAST_RESORT;
    case PLACE_OTHER_SOCKET:
        return rank_if(cpus.elsewhere && !cpus.on_socket && cpu->node != NODE_UNKNOWN);
    default:
        return rank_if(node == request->node);
    }
}

/* Prefers high memory, which devices need least, but the bottom of a free range, as firmware allocates from the top. */
static void consider(struct search *search, const struct node_range *place, enum rank rank)
{
    if (rank == RANK_NONE) {
        return;
    }
    search->place_exists = true;
    for (size_t i = 0; i < search->free_memory->count; i++) {
        const struct memory_range *unused = &search->free_memory->ranges[i];
        uint64_t from = max_u64(max_u64(unused->start, place->range.start), LOWEST_ADDRESS);
        uint64_t end = min_u64(unused->end, place->range.end);
        uint64_t start = round_up(from, search->alignment);
        if (start < from || start >= end) {
            continue;
        }
        search->largest_bytes = max_u64(search->largest_bytes, end - start);
        if (end - start >= search->bytes && (rank > search->rank || (rank == search->rank && start > search->start))) {
            search->rank = rank;
            search->start = start;
            search->node = place->node;
        }
    }
}

static const char *why_no_place(const struct board *board, const struct node_map *map,
                                const struct region_request *request)
{
    const struct board_cpu *cpu = &board->cpus[request->cpu];
    if (request->placement == PLACE_OTHER_SOCKET && board->socket_count <= 1) {
        return "this board has one socket";
    }
    if (!map->range_count) {
        return "the firmware gives no usable ACPI SRAT to tell the nodes apart; look for a NUMA option in its setup";
    }
    if (request->placement == PLACE_NUMBERED_NODE) {
        return node_map_has(map, request->node) ? "that node has none" : "the ACPI SRAT lists no such node";
    }
    if (cpu->node == NODE_UNKNOWN) {
        return "the ACPI SRAT does not list this CPU";
    }
    if (cpus_of_node(board, cpu->node, cpu->socket).elsewhere) {
        return "memory is interleaved between the sockets; choose one or more nodes per socket in the firmware's setup";
    }
    return map->node_count == 1 ? "this board has one node" : "the ACPI SRAT lists none there";
}

static const char *describe_place(const struct region_request *request, char text[PLACE_TEXT_SIZE])
{
    static const char *const places[] = {"the board", "the CPU's own node", "another node", "another socket"};
    text_format(text, PLACE_TEXT_SIZE, "node %u", request->node);
    return request->placement == PLACE_NUMBERED_NODE ? text : places[request->placement];
}

static bool explain_failure(const struct board *board, const struct node_map *map, const struct region_request *request,
                            const struct search *search, struct outcome *outcome)
{
    char place[PLACE_TEXT_SIZE];
    if (!search->place_exists) {
        return outcome_set(outcome, VERDICT_UNSUPPORTED, "cannot place memory on %s: %s",
                           describe_place(request, place), why_no_place(board, map, request));
    }
    char wanted[SIZE_TEXT_SIZE];
    char alignment[SIZE_TEXT_SIZE];
    return outcome_set(outcome, VERDICT_ERROR,
                       "too little memory on %s for a buffer of %s and its page tables: the largest free piece "
                       "aligned to %s has %lu MiB",
                       describe_place(request, place), size_format(request->bytes, wanted),
                       size_format(search->alignment, alignment), search->largest_bytes / MIB);
}

bool placement_choose(const struct board *board, const struct node_map *map, const struct free_memory *free_memory,
                      const struct region_request *request, struct region *region, struct outcome *outcome)
{
    uint64_t bytes = round_up(request->bytes, page_bytes(request->largest_page));
    uint64_t table_bytes = page_tables_bytes(bytes);
    struct search search = {free_memory, page_bytes(request->largest_page), .bytes = bytes + table_bytes};

    for (size_t i = 0; i < map->range_count; i++) {
        consider(&search, &map->ranges[i], rank_node(board, request, map->ranges[i].node));
    }
    bool all_is_local = !map->range_count && board->socket_count <= 1;
    if (!search.rank && (request->placement == PLACE_ANYWHERE || (request->placement == PLACE_LOCAL && all_is_local))) {
        consider(&search, &(struct node_range){{0, UINT64_MAX}, NODE_UNKNOWN}, RANK_LAST_RESORT);
    }
    if (!search.rank) {
        return explain_failure(board, map, request, &search, outcome);
    }
    *region = (struct region){search.start, bytes, search.node, (uint64_t *)(search.start + bytes), table_bytes};
    return true;
}
