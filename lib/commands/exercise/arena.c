#include "lib/commands/exercise/arena.h"

#include "lib/program/generate/listing.h"

#define SLICE_BYTES (ADDRESS_PLACE + 1)
#define CHUNK_BYTES (ADDRESS_IN_CHUNK + 1)
#define TYPES       (MEMORY_UC + 1U)

/* Near, on another node and on another socket. */
#define REGIONS_PER_NODE 3U

_Static_assert(CPUS_MAX <= GIB / CHUNK_BYTES, "every CPU has a chunk of one 1G page");

/* All zero, with the cause, if there is none to be had. */
static struct region take_region(struct arena *arena, const struct machine *machine, struct region_request request,
                                 struct outcome *outcome)
{
    struct region *region = &arena->regions[arena->region_count];
    if (!machine->allocate_region(&request, region, outcome)) {
        return (struct region){0};
    }
    arena->region_count++;
    return *region;
}

static struct slice slice_of(const struct board *board, unsigned cpu, const struct region *region, uint64_t offset)
{
    return (struct slice){region->bytes ? region->physical + offset : 0, board_reach(board, cpu, region->node)};
}

/* The CPUs are neighbours: they have the same node and socket. */
static bool serve_node(struct arena *arena, const struct machine *machine, const struct cpu_set *cpus,
                       struct outcome *outcome)
{
    struct region_request far = {cpu_set_count(cpus) * SLICE_BYTES, PAGES_2M, .cpu = cpu_set_next(cpus, 0)};
    struct region_request near = {TYPES * far.bytes, PAGES_2M, PLACE_ANYWHERE, .cpu = far.cpu, .unaliased = true};
    struct region own = take_region(arena, machine, near, outcome);
    struct outcome optional = {0};
    far.placement = PLACE_OTHER_NODE;
    struct region other_node = take_region(arena, machine, far, &optional);
    far.placement = PLACE_OTHER_SOCKET;
    struct region other_socket = take_region(arena, machine, far, &optional);
    uint64_t offset = 0;
    FOR_EACH_CPU (cpu, cpus) {
        struct slices *slices = &arena->slices[cpu];
        for (unsigned type = 0; type < TYPES; type++) {
            slices->near[type] = slice_of(&machine->board, cpu, &own, type * far.bytes + offset);
        }
        slices->other_node = slice_of(&machine->board, cpu, &other_node, offset);
        slices->other_socket = slice_of(&machine->board, cpu, &other_socket, offset);
        offset += SLICE_BYTES;
    }
    return own.bytes;
}

static struct cpu_set neighbours(const struct board *board, const struct cpu_set *cpus, unsigned of)
{
    struct cpu_set found = {0};
    FOR_EACH_CPU (cpu, cpus) {
        if (board->cpus[cpu].node == board->cpus[of].node && board->cpus[cpu].socket == board->cpus[of].socket) {
            cpu_set_add(&found, cpu);
        }
    }
    return found;
}

bool arena_open(struct arena *arena, const struct machine *machine, const struct cpu_set *cpus, struct outcome *outcome)
{
    const struct board *board = &machine->board;
    size_t regions_max = REGIONS_PER_NODE * (size_t)cpu_set_count(cpus) + 1;
    arena->slices = machine->allocate(board->cpu_count * sizeof *arena->slices, "the CPUs' memory map", outcome);
    arena->regions = machine->allocate(regions_max * sizeof *arena->regions, "the CPUs' memory map", outcome);
    if (!arena->slices || !arena->regions) {
        return false;
    }
    /* First, before the smaller regions can break up the last free GiB. */
    struct region large = {0};
    if (machine->isa & ISA_PAGES_1G) {
        struct region_request request = {GIB, PAGES_1G, .cpu = cpu_set_next(cpus, 0)};
        large = take_region(arena, machine, request, &(struct outcome){0});
    }
    FOR_EACH_CPU (cpu, cpus) {
        arena->slices[cpu].in_1g_page = slice_of(board, cpu, &large, cpu * CHUNK_BYTES);
        if (!arena->slices[cpu].near[MEMORY_WB].physical) {
            struct cpu_set node = neighbours(board, cpus, cpu);
            if (!serve_node(arena, machine, &node, outcome)) {
                return false;
            }
        }
    }
    return true;
}

void arena_close(struct arena *arena, const struct machine *machine)
{
    while (arena->region_count) {
        machine->release_region(&arena->regions[--arena->region_count]);
    }
    if (arena->regions) {
        machine->release(arena->regions);
    }
    if (arena->slices) {
        machine->release(arena->slices);
    }
}

static const struct slice *slice_for(const struct slices *slices, const struct window *window)
{
    if (window->pages == PAGES_1G) {
        return &slices->in_1g_page;
    }
    if (window->reach == REACH_OWN_NODE) {
        return &slices->near[window->type];
    }
    return window->reach == REACH_OTHER_NODE ? &slices->other_node : &slices->other_socket;
}

struct window slices_grant(const struct slices *slices, struct window wanted)
{
    if (!slice_for(slices, &wanted)->physical) {
        wanted.pages = wanted.pages == PAGES_1G ? PAGES_2M : wanted.pages;
        wanted.reach = REACH_OWN_NODE;
    }
    return wanted;
}

struct window slices_place(const struct slices *slices, struct window wanted)
{
    struct window window = slices_grant(slices, wanted);
    const struct slice *slice = slice_for(slices, &window);
    window.reach = slice->reach;
    if (window.pages == PAGES_1G) {
        window.physical = slice->physical + (window.linear & ADDRESS_IN_CHUNK);
        window.linear = (window.linear & ~(GIB - 1)) | (window.physical & (GIB - 1));
    } else {
        window.physical = slice->physical + (window.linear & ADDRESS_PLACE);
    }
    return window;
}
