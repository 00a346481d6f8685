#include "lib/board/map.h"

#include "lib/board/cpu_set.h"

#define PREFIX         "map: "
#define LIST_TEXT_SIZE 48

#define SEPARATE_NODES_MAX 8U  /* beyond this, neighbours that are alike share a line */
#define NODE_LINES_MAX     16U /* the nodes beyond are only counted */
#define CCXS_LISTED_MAX    2U  /* of each size in each socket */

/* Below this, memory is given in MiB. */
#define WHOLE_GIB_FROM (8 * GIB)

enum level {
    LEVEL_SOCKET,
    LEVEL_CCX,
    LEVEL_CORE,
};

static const char *plural(unsigned count)
{
    return count == 1 ? "" : "s";
}

static uint32_t id_at(const struct board_cpu *cpu, enum level level)
{
    return level == LEVEL_SOCKET ? cpu->socket : level == LEVEL_CCX ? cpu->ccx_id : cpu->core_id;
}

/* Moves the first CPU of `rest` into `group`, with those that share that level with it. Returns how many, or 0. */
static unsigned next_group(const struct board *board, struct cpu_set *rest, enum level level, struct cpu_set *group)
{
    unsigned first = cpu_set_next(rest, 0);
    *group = (struct cpu_set){0};
    FOR_EACH_CPU (cpu, rest) {
        if (id_at(&board->cpus[cpu], level) == id_at(&board->cpus[first], level)) {
            cpu_set_add(group, cpu);
            cpu_set_remove(rest, cpu);
        }
    }
    return cpu_set_count(group);
}

static unsigned count_groups(const struct board *board, struct cpu_set rest, enum level level)
{
    struct cpu_set group;
    unsigned count = 0;
    while (next_group(board, &rest, level, &group)) {
        count++;
    }
    return count;
}

/* Prints the CCXs of `rest` that are as large as its first, and removes them. */
static void print_ccxs_alike(const struct board *board, struct cpu_set *rest, const struct out *out)
{
    char lists[CAUSE_SIZE] = "";
    struct cpu_set unseen = *rest;
    struct cpu_set ccx;
    unsigned count = 0;
    unsigned size = next_group(board, &unseen, LEVEL_CCX, &ccx);
    for (unsigned found = size; found; found = next_group(board, &unseen, LEVEL_CCX, &ccx)) {
        if (found != size) {
            continue;
        }
        FOR_EACH_CPU (cpu, &ccx) {
            cpu_set_remove(rest, cpu);
        }
        char list[LIST_TEXT_SIZE];
        if (count++ < CCXS_LISTED_MAX) {
            text_append(lists, sizeof lists, "%s%s", *lists ? "; " : "", cpu_set_format(&ccx, list, sizeof list));
        }
    }
    char line[CAUSE_SIZE];
    text_format(line, sizeof line, "%u CCX%s of %u CPU%s: %s%s", count, plural(count), size, plural(size), lists,
                count > CCXS_LISTED_MAX ? "; ..." : "");
    out_wrapped(out, PREFIX "  ", line);
}

static void print_sockets(const struct board *board, struct cpu_set rest, const struct out *out)
{
    struct cpu_set socket;
    for (unsigned size; (size = next_group(board, &rest, LEVEL_SOCKET, &socket)) != 0;) {
        char list[LIST_TEXT_SIZE];
        char line[CAUSE_SIZE];
        unsigned cores = count_groups(board, socket, LEVEL_CORE);
        text_format(line, sizeof line, "socket %u: %u core%s, CPU%s %s", board->cpus[cpu_set_next(&socket, 0)].socket,
                    cores, plural(cores), plural(size), cpu_set_format(&socket, list, sizeof list));
        out_wrapped(out, PREFIX, line);
        while (cpu_set_count(&socket)) {
            print_ccxs_alike(board, &socket, out);
        }
    }
}

static void print_siblings(const struct board *board, struct cpu_set rest, const struct out *out)
{
    char example[LIST_TEXT_SIZE] = "";
    struct cpu_set core;
    unsigned distance = 0;
    bool regular = true;
    for (unsigned size; (size = next_group(board, &rest, LEVEL_CORE, &core)) != 0;) {
        unsigned first = cpu_set_next(&core, 0);
        unsigned gap = cpu_set_next(&core, first + 1) - first;
        if (size > 1 && !distance) {
            distance = gap;
            cpu_set_format(&core, example, sizeof example);
        }
        regular &= size == 2 && gap == distance;
    }
    if (!distance) {
        out_text(out, PREFIX "siblings: none\n");
    } else if (regular) {
        out_printf(out, PREFIX "siblings: CPUs N and N+%u, as in %s\n", distance, example);
    } else {
        out_printf(out, PREFIX "siblings: irregular; the first are %s\n", example);
    }
}

static uint64_t shown_unit(const struct board_node *node)
{
    return node->bytes < WHOLE_GIB_FROM ? MIB : GIB;
}

static uint64_t shown_bytes(const struct board_node *node)
{
    uint64_t unit = shown_unit(node);
    return (node->bytes + unit / 2) / unit * unit;
}

static bool continues(const struct board_node *node, const struct board_node *next)
{
    return next->id == node->id + 1 && next->socket == node->socket && next->cpu_count == node->cpu_count &&
           next->special == node->special && shown_bytes(next) == shown_bytes(node);
}

static void print_nodes_alike(const struct board *board, const struct board_node *first, const struct board_node *last,
                              const struct out *out)
{
    char line[CAUSE_SIZE];
    if (first == last) {
        text_format(line, sizeof line, "node %u: ", first->id);
    } else {
        text_format(line, sizeof line, "nodes %u-%u: ", first->id, last->id);
    }
    if (first->bytes) {
        text_append(line, sizeof line, "%lu %s%s", shown_bytes(first) / shown_unit(first),
                    shown_unit(first) == MIB ? "MiB" : "GiB", first == last ? "" : " each");
    } else {
        text_append(line, sizeof line, "no memory");
    }
    struct cpu_set cpus = {0};
    for (unsigned cpu = 0; cpu < board->cpu_count; cpu++) {
        if (board->cpus[cpu].node >= first->id && board->cpus[cpu].node <= last->id) {
            cpu_set_add(&cpus, cpu);
        }
    }
    char list[LIST_TEXT_SIZE];
    cpu_set_format(&cpus, list, sizeof list);
    if (!first->cpu_count) {
        text_append(line, sizeof line, ", no CPUs");
    } else if (first->socket == SOCKET_UNKNOWN) {
        text_append(line, sizeof line, ", across sockets, CPUs %s", list);
    } else {
        text_append(line, sizeof line, ", socket %u, CPU%s %s", first->socket, plural(cpu_set_count(&cpus)), list);
    }
    text_append(line, sizeof line, "%s", first->special ? ", marked as special-purpose (CXL)" : "");
    out_wrapped(out, PREFIX, line);
}

static void print_nodes(const struct board *board, const struct out *out)
{
    unsigned first = 0;
    for (unsigned lines = 0; first < board->node_count && lines < NODE_LINES_MAX; lines++) {
        unsigned last = first;
        while (board->node_count > SEPARATE_NODES_MAX && last + 1 < board->node_count &&
               continues(&board->nodes[last], &board->nodes[last + 1])) {
            last++;
        }
        print_nodes_alike(board, &board->nodes[first], &board->nodes[last], out);
        first = last + 1;
    }
    if (first < board->node_count) {
        out_printf(out, PREFIX "and %u more node%s\n", board->node_count - first, plural(board->node_count - first));
    }
}

void board_print_map(const struct board *board, const struct out *out)
{
    struct cpu_set enabled = {0};
    struct cpu_set disabled = {0};
    bool all_located = true;
    for (unsigned cpu = 0; cpu < board->cpu_count; cpu++) {
        cpu_set_add(board->cpus[cpu].enabled ? &enabled : &disabled, cpu);
        all_located &= board->cpus[cpu].located || !board->cpus[cpu].enabled;
    }
    print_sockets(board, enabled, out);
    print_siblings(board, enabled, out);
    print_nodes(board, out);
    if (cpu_set_count(&disabled)) {
        char list[LIST_TEXT_SIZE];
        out_printf(out, PREFIX "disabled by firmware: %s\n", cpu_set_format(&disabled, list, sizeof list));
    }
    if (!all_located) {
        out_text(out, PREFIX "CCXs and siblings follow the boot CPU's CPUID; `info -C all` asks each\n");
    }
}
