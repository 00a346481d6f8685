#include "lib/checks/memory.h"

#include "lib/board/page_tables.h"

static bool find(struct memory *memory, const struct machine *machine, struct region_request request)
{
    request.largest_page = request.largest_page ? request.largest_page : PAGES_4K;
    return machine->allocate_region(&request, &memory->region, &memory->lack);
}

static void release(struct memory *memory, size_t count, const struct machine *machine)
{
    for (size_t i = 0; i < count; i++) {
        if (memory[i].region.bytes) {
            machine->release_region(&memory[i].region);
        }
    }
}

static void find_other_node(struct memory *memory, const struct machine *machine, unsigned cpu)
{
    const struct board *board = &machine->board;
    struct region_request request = {.bytes = SMALL_BYTES, .placement = PLACE_OTHER_NODE, .cpu = cpu};
    bool found = board->node_count > 1 && find(memory, machine, request);
    const struct board_cpu *own = &board->cpus[cpu];
    bool on_socket = false;
    for (unsigned i = 0; found && i < board->node_count; i++) {
        on_socket |= board->nodes[i].id == memory->region.node && board->nodes[i].socket == own->socket;
    }
    if (!on_socket) {
        release(memory, 1, machine);
        memory->lack = (struct outcome){0};
        outcome_set(&memory->lack, VERDICT_UNSUPPORTED, "needs two nodes in a socket");
    }
}

bool cpu_memory_open(struct cpu_memory *memory, const struct machine *machine, unsigned cpu, struct outcome *outcome)
{
    if (!find(&memory->own, machine, (struct region_request){.bytes = OWN_BYTES, .cpu = cpu})) {
        outcome_merge(outcome, &memory->own.lack);
        return false;
    }
    find_other_node(&memory->other_node, machine, cpu);
    if (machine->board.socket_count < 2) {
        outcome_set(&memory->other_socket.lack, VERDICT_UNSUPPORTED, "needs two sockets");
    } else {
        find(&memory->other_socket, machine,
             (struct region_request){.bytes = FAR_BYTES, .placement = PLACE_OTHER_SOCKET, .cpu = cpu});
    }
    return true;
}

void cpu_memory_close(struct cpu_memory *memory, const struct machine *machine)
{
    release(&memory->own, 1, machine);
    release(&memory->other_node, 1, machine);
    release(&memory->other_socket, 1, machine);
}

/* Each place is chosen for the bits that those before it have not moved. */
static void find_spread(struct board_memory *memory, const struct machine *machine)
{
    struct region_request request = {
        .bytes = 2 * PAGE_BYTES, .cpu = machine->board.boot_cpu, .ones_wanted = PAGE_ADDRESS, .zeros_wanted = 0};
    uint64_t never_clear = PAGE_ADDRESS;
    while (memory->spread_count < SPREAD_MAX) {
        struct memory *place = &memory->spread[memory->spread_count];
        if (!find(place, machine, request)) {
            return;
        }
        uint64_t address = place->region.physical;
        if (!(address & request.ones_wanted) && !(~address & never_clear)) {
            release(place, 1, machine);
            return;
        }
        memory->spread_count++;
        request.ones_wanted &= ~address;
        request.zeros_wanted = never_clear &= address;
    }
}

static void find_bare_nodes(struct board_memory *memory, const struct machine *machine)
{
    const struct board *board = &machine->board;
    for (unsigned i = 0; i < board->node_count && memory->bare_node_count < BARE_NODES_MAX; i++) {
        struct region_request request = {
            .bytes = SMALL_BYTES, .placement = PLACE_NUMBERED_NODE, .node = board->nodes[i].id, .cpu = board->boot_cpu};
        if (!board->nodes[i].cpu_count && board->nodes[i].bytes) {
            memory->bare_node_count += find(&memory->bare_nodes[memory->bare_node_count], machine, request);
        }
    }
}

void board_memory_open(struct board_memory *memory, const struct machine *machine, unsigned cpu_count)
{
    unsigned boot_cpu = machine->board.boot_cpu;
    struct region_request uncached = {.bytes = cpu_count * SMALL_BYTES, .cpu = boot_cpu, .unaliased = true};
    if (machine->isa & ISA_PAGES_1G) {
        find(&memory->gigabyte, machine,
             (struct region_request){.bytes = OWN_BYTES, .largest_page = PAGES_1G, .cpu = boot_cpu});
    }
    find(&memory->wc, machine, uncached);
    find(&memory->uc, machine, uncached);
    find(&memory->l3, machine,
         (struct region_request){.bytes = L3_FOOTPRINT, .largest_page = PAGES_2M, .cpu = boot_cpu});
    find_spread(memory, machine);
    find_bare_nodes(memory, machine);
}

void board_memory_close(struct board_memory *memory, const struct machine *machine)
{
    release(&memory->wc, 1, machine);
    release(&memory->uc, 1, machine);
    release(&memory->l3, 1, machine);
    release(&memory->gigabyte, 1, machine);
    release(memory->spread, memory->spread_count, machine);
    release(memory->bare_nodes, memory->bare_node_count, machine);
}
