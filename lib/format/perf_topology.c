#include "lib/format/perf_topology.h"

#include "lib/base/text.h"
#include "lib/board/cpu_set.h"

/* perf reckons the size of these strings by its own alignment, to tell whether more follows them. */
#define STRING_ALIGNMENT 64

#define MEMORY_TOPOLOGY_VERSION 1
#define MEMORY_BLOCKS_MAX       16384
#define WORD_BITS               64

/* A board without an SRAT. */
static const struct board_node only_node = {.end = BIT(52)};

/* What CPUs of one group have in common. */
typedef uint64_t group_key(const struct board *board, unsigned cpu);

static uint64_t socket_of(const struct board *board, unsigned cpu)
{
    return board->cpus[cpu].socket;
}

static uint64_t core_of(const struct board *board, unsigned cpu)
{
    return field_make(board->cpus[cpu].socket, BITS(63, 32)) | board->cpus[cpu].core;
}

static uint64_t node_of(const struct board *board, unsigned cpu)
{
    return recording_node(board, cpu);
}

/* A string such as "0-3,8-11", whose size comes first. It may be too long for a stack, so it is spelled twice. */
static void put_group(struct spool *spool, const struct board *board, group_key *key_of, uint64_t key)
{
    static const char padding[STRING_ALIGNMENT];
    struct cpu_set set = {{0}};
    char text[LINE_COLUMNS];
    size_t length = 0;
    for (unsigned cpu = 0; cpu < board->cpu_count; cpu++) {
        if (key_of(board, cpu) == key) {
            cpu_set_add(&set, cpu);
        }
    }
    for (unsigned from = cpu_set_next(&set, 0); from < CPUS_MAX;) {
        from = cpu_set_format_from(&set, from, text, sizeof text);
        length += text_length(text) + (from < CPUS_MAX);
    }
    size_t bytes = round_up(length + 1, sizeof padding);
    spool_put_u32(spool, (uint32_t)bytes);
    for (unsigned from = cpu_set_next(&set, 0); from < CPUS_MAX;) {
        from = cpu_set_format_from(&set, from, text, sizeof text);
        spool_put(spool, text, text_length(text));
        spool_put(spool, ",", from < CPUS_MAX);
    }
    spool_put(spool, padding, bytes - length);
}

static void put_groups(struct spool *spool, const struct board *board, group_key *key_of)
{
    struct cpu_set firsts = {{0}};
    for (unsigned cpu = 0; cpu < board->cpu_count; cpu++) {
        unsigned first = 0;
        while (key_of(board, first) != key_of(board, cpu)) {
            first++;
        }
        cpu_set_add(&firsts, first);
    }
    spool_put_u32(spool, cpu_set_count(&firsts));
    FOR_EACH_CPU (cpu, &firsts) {
        put_group(spool, board, key_of, key_of(board, cpu));
    }
}

void perf_put_cpu_topology(struct spool *spool, const struct recording *recording)
{
    const struct board *board = recording->board;
    put_groups(spool, board, socket_of);
    put_groups(spool, board, core_of);
    for (unsigned cpu = 0; cpu < board->cpu_count; cpu++) {
        spool_put_u32(spool, board->cpus[cpu].core);
        spool_put_u32(spool, board->cpus[cpu].socket);
    }
}

void perf_put_numa_topology(struct spool *spool, const struct recording *recording)
{
    const struct board *board = recording->board;
    const struct board_node *nodes = board->node_count ? board->nodes : &only_node;
    unsigned count = (unsigned)max_u64(board->node_count, 1);
    spool_put_u32(spool, count);
    for (unsigned i = 0; i < count; i++) {
        spool_put_u32(spool, nodes[i].id);
        spool_put_u64(spool, nodes[i].bytes / KIB);
        spool_put_u64(spool, 0); /* free, which the probe does not count */
        put_group(spool, board, node_of, nodes[i].id);
    }
}

/* Each node has a bit for each block of memory. perf c2c numbers the nodes by their order, so this does too. */
void perf_put_memory_topology(struct spool *spool, const struct recording *recording)
{
    const struct board *board = recording->board;
    const struct board_node *nodes = board->node_count ? board->nodes : &only_node;
    unsigned count = (unsigned)max_u64(board->node_count, 1);
    uint64_t edges = only_node.end;
    for (unsigned i = 0; i < count; i++) {
        edges |= nodes[i].start | nodes[i].end;
    }
    uint64_t block_bytes = edges & -edges;
    for (unsigned i = 0; i < count; i++) {
        while (nodes[i].end / block_bytes > MEMORY_BLOCKS_MAX) {
            block_bytes *= 2;
        }
    }
    spool_put_u64(spool, MEMORY_TOPOLOGY_VERSION);
    spool_put_u64(spool, block_bytes);
    spool_put_u64(spool, count);
    for (unsigned i = 0; i < count; i++) {
        uint64_t first = nodes[i].start / block_bytes;
        uint64_t end = nodes[i].end / block_bytes;
        uint64_t bits = round_up(end + 1, WORD_BITS);
        spool_put_u64(spool, i);
        spool_put_u64(spool, bits); /* the node's size */
        spool_put_u64(spool, bits); /* and its bitmap's */
        for (uint64_t block = 0, word = 0; block < bits; block++) {
            word = word >> 1 | bits_if(block >= first && block < end, BIT(WORD_BITS - 1));
            spool_put(spool, &word, (block + 1) % WORD_BITS ? 0 : sizeof word);
        }
    }
}
