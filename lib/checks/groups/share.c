/*
 * Where a load found its data, at each distance. No published experiment confirms what the definitions of the fields
 * add up to, so these are trends. Near and far may follow the memory's node or the holder's, so both are the writer's
 * wherever something is judged.
 */
#include "lib/checks/bits.h"
#include "lib/checks/table.h"
#include "lib/decode/level.h"
#include "lib/decode/validity.h"

/* A turn of the reader's is some 7,000 instructions. */
#define SHARE_PERIOD  1024U
#define SHARE_RECORDS 12U

static bool has_source(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return op_source_valid(cpu, &sample->op);
}

static bool has_socket(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return cpu_has(cpu, CAP_STRMST) && has_source(cpu, sample);
}

static bool has_state(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return has_source(cpu, sample) && source_has_hit_state(cpu, op_data_source(cpu, sample->op.data2));
}

static const struct bits remote_socket = {"RmtSocket", IN_REGISTER(op.data2, OP_DATA2_RMT_SOCKET), .valid = has_socket};

static void note_row(struct check *check, enum distance distance, const struct seen *seen)
{
    if (seen->ran) {
        check->distances.rows[distance] =
            distance_row_of(&check->ibs, seen->samples, seen->kept, median_of(check, seen, &miss_latency));
    }
}

static struct call call_of(const struct check *check)
{
    return share_call(check->current.job.code[0].linear, check->current.job.data[0].linear, SHARE_BYTES);
}

static struct sampling lines_in(const struct memory *memory, const char *program)
{
    return (struct sampling){program,
                             .event.period = SHARE_PERIOD,
                             .records = SHARE_RECORDS,
                             .memory = memory,
                             .memory_offset = memory->region.bytes - SHARE_BYTES,
                             .pages = PAGES_2M,
                             .footprint = SHARE_BYTES};
}

static void write_lines(struct check *check, const struct memory *memory)
{
    struct share *share = &check->partner->share;
    bool prepared = prepare(check, lines_in(memory, SHARE_WRITER_PROGRAM));
    struct call writes = call_of(check);
    if (!prepared) {
        barrier_break(&share->turn);
    } else if (!share_write(share, check->cpu, &writes)) {
        check_skip(check, "cpu %u stopped taking its turns", check->partner->number);
    }
}

static struct seen visit_lines(struct check *check, const struct memory *memory, const char *program)
{
    struct sampling sampling = lines_in(memory, program);
    struct seen seen = {0};
    if (prepare(check, sampling)) {
        check->current.job.data[0].reach = REACH_UNKNOWN; /* the oracle's rule is for lines that no cache holds */
        check->current.request.work = share_work(&check->share, call_of(check));
        seen = sample_prepared(check, sampling);
    }
    if (!share_end(&check->share, check->cpu)) {
        check->result.status = STATUS_PASS; /* too few records came, but that is not this CPU's fault */
        seen.ran = check_skip(check, "cpu %u stopped taking its turns", check->partner->number);
    }
    return seen;
}

/* Each of the two is the reader once. Returns what this CPU saw as the reader. */
static struct seen take_turns(struct check *check, const char *program, const struct memory *read,
                              const struct memory *written)
{
    bool reads_first = check->number < check->partner->number;
    if (!reads_first) {
        write_lines(check, written);
    }
    struct seen seen = visit_lines(check, read, program);
    if (reads_first) {
        struct check_result own = check->result;
        check->result.status = STATUS_PASS; /* the partner has its turn, however this one went */
        write_lines(check, written);
        check->result = own.status != STATUS_PASS ? own : check->result;
    }
    return seen;
}

static struct seen read_partners_lines(struct check *check)
{
    return take_turns(check, SHARE_READER_PROGRAM, &check->partner->memory.own, &check->memory.own);
}

/* Prefetchers hide some of the misses, so only the loads that got past L2 are judged. */
static void expect_source(struct check *check, const struct seen *seen, struct values sources)
{
    const struct bits source = {data_source.name, .valid = has_source, .read = data_source.read};
    expect_some(check, seen, &l2_miss, IS(1));
    expect_most(check, seen, &source, sources);
}

static uint64_t has_level_of_a_modified_line(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return level_hit_modified(level_word(cpu, &sample->op));
}

/* The memory level that Linux gives such a line is what perf c2c looks for. */
static void expect_modified(struct check *check, const struct seen *seen)
{
    static const struct bits state = {"CacheHitSt", IN_REGISTER(op.data2, OP_DATA2_CACHE_HIT_ST), .valid = has_state};
    static const struct bits level = {"the memory level's HITM", .valid = has_state,
                                      .read = has_level_of_a_modified_line};
    if (check->ibs.generation != GENERATION_ZEN3) {
        expect_most(check, seen, &state, IS(0));
        expect_most(check, seen, &level, IS(1));
    }
}

static void sibling_hits(struct check *check)
{
    struct seen seen = read_partners_lines(check);
    note_row(check, DISTANCE_SIBLING, &seen);
    expect_most(check, &seen, &l2_miss, IS(0));
}

static void expect_near_cache(struct check *check, enum distance distance, unsigned source)
{
    struct seen seen = read_partners_lines(check);
    note_row(check, distance, &seen);
    expect_source(check, &seen, IS(check_has(check, CAP_ZEN4) ? source : SOURCE_OLD_LOCAL_CACHE));
    expect_most(check, &seen, &remote_node, IS(0));
    expect_most(check, &seen, &remote_socket, IS(0));
    expect_modified(check, &seen);
}

static void same_ccx_is_local(struct check *check)
{
    expect_near_cache(check, DISTANCE_SAME_CCX, SOURCE_EXT_LOCAL_CCX);
}

static void other_ccx_is_near(struct check *check)
{
    expect_near_cache(check, DISTANCE_OTHER_CCX, SOURCE_EXT_NEAR_CCX);
}

/* Firmware may present each L3 as a node, and the hardware then knows nothing of it. */
static bool nodes_may_be_caches(const struct check *check)
{
    const struct board *board = check_board(check);
    const struct board_cpu *own = &board->cpus[check->number];
    bool several_ccxs = false;
    FOR_EACH_CPU (cpu, &check->suite->chosen) {
        several_ccxs |= board->cpus[cpu].node == own->node && board->cpus[cpu].ccx_id != own->ccx_id;
    }
    return !several_ccxs;
}

static void expect_other_node(struct check *check, const struct seen *seen)
{
    expect_most(check, seen, &remote_socket, IS(0));
    if (seen->ran && nodes_may_be_caches(check) && !portion_of(check, seen, &remote_node, IS(1)).count) {
        check_skip(check, "these nodes may be no more than L3 caches");
    } else {
        expect_most(check, seen, &remote_node, IS(1));
    }
}

/* Zen 2 may call any cache local. */
static void expect_far_cache(struct check *check, const struct seen *seen)
{
    const struct bits source = {data_source.name, .valid = has_source, .read = data_source.read};
    bool may_be_local = check->ibs.generation == GENERATION_ZEN2 &&
                        portion_of(check, seen, &source, IS(SOURCE_OLD_LOCAL_CACHE)).count >
                            portion_of(check, seen, &source, IS(SOURCE_OLD_REMOTE_CACHE)).count;
    unsigned old = may_be_local ? SOURCE_OLD_LOCAL_CACHE : SOURCE_OLD_REMOTE_CACHE;
    expect_source(check, seen, IS(check_has(check, CAP_ZEN4) ? SOURCE_EXT_FAR_CCX : old));
    expect_modified(check, seen);
}

static void other_node_is_far(struct check *check)
{
    struct seen seen = read_partners_lines(check);
    note_row(check, DISTANCE_OTHER_NODE, &seen);
    expect_other_node(check, &seen);
    if (!check_is_over(check)) {
        expect_far_cache(check, &seen);
    }
}

/* It is not documented whether RmtSocket implies RmtNode or stands in for it. */
static void expect_other_socket(struct check *check, const struct seen *seen)
{
    expect_most(check, seen, check_has(check, CAP_STRMST) ? &remote_socket : &remote_node, IS(1));
}

static void other_socket_is_far(struct check *check)
{
    struct seen seen = read_partners_lines(check);
    note_row(check, DISTANCE_OTHER_SOCKET, &seen);
    expect_far_cache(check, &seen);
    expect_other_socket(check, &seen);
}

static void written_line_is_modified(struct check *check)
{
    if (check->ibs.generation == GENERATION_ZEN3) {
        check_skip(check, "Zen 3 has no CacheHitSt");
        return;
    }
    struct seen seen = read_partners_lines(check);
    expect_modified(check, &seen);
}

static void observe_crossed(struct check *check)
{
    struct seen seen = take_turns(check, SHARE_READER_PROGRAM, &check->memory.own, &check->partner->memory.own);
    note_row(check, DISTANCE_FAR_HOLDER, &seen);
    figure_of(check, &seen, &remote_node);
    figure_of(check, &seen, &remote_socket);
}

static void observe_far_home(struct check *check)
{
    if (!check->memory.other_socket.region.bytes || !check->partner->memory.other_socket.region.bytes) {
        check_skip(check, "needs two sockets");
        return;
    }
    struct seen seen =
        take_turns(check, SHARE_READER_PROGRAM, &check->partner->memory.other_socket, &check->memory.other_socket);
    note_row(check, DISTANCE_FAR_HOME, &seen);
    figure_of(check, &seen, &remote_node);
    figure_of(check, &seen, &remote_socket);
}

static void observe_streaming(struct check *check)
{
    static const struct bits source = {"DataSrc", IN_REGISTER(op.data2, OP_DATA2_DATA_SRC_LOW)};
    const struct bits *const fields[] = {&streaming_flag, &dc_miss, &l2_miss, &source};
    struct seen seen = take_turns(check, "share_streams", &check->partner->memory.own, &check->memory.own);
    for (size_t i = !check_has(check, CAP_STRMST); i < COUNT_OF(fields); i++) {
        figure_of(check, &seen, fields[i]);
    }
}

static struct seen load_dram(struct check *check, enum distance distance, const struct memory *memory)
{
    struct seen seen = sample(check, (struct sampling){"check_cold", .records = SHARE_RECORDS, .memory = memory});
    note_row(check, distance, &seen);
    return seen;
}

static void dram_is_dram(struct check *check)
{
    struct seen own = load_dram(check, DISTANCE_OWN_DRAM, &check->memory.own);
    expect_source(check, &own, IS(SOURCE_DRAM));
    if (check->memory.other_socket.region.bytes) {
        struct seen far = load_dram(check, DISTANCE_SOCKET_DRAM, &check->memory.other_socket);
        expect_source(check, &far, IS(SOURCE_DRAM));
        expect_other_socket(check, &far);
    }
}

/* The one case that tells RmtSocket from RmtNode. */
static void other_nodes_dram_is_on_this_socket(struct check *check)
{
    struct seen seen = load_dram(check, DISTANCE_NODE_DRAM, &check->memory.other_node);
    expect_source(check, &seen, IS(SOURCE_DRAM));
    expect_other_node(check, &seen);
}

/* All CPUs would share the lines, so the lowest does it alone. */
static void observe_bare_nodes(struct check *check)
{
    const struct board_memory *memory = &check->suite->memory;
    if (!memory->bare_node_count) {
        check_skip(check, "needs a node without CPUs");
    }
    for (unsigned i = 0; i < memory->bare_node_count && check->number == cpu_set_next(&check->suite->running, 0); i++) {
        const struct bits source = {data_source.name, .mask = DATA_SOURCES - 1, .valid = has_source,
                                    .read = data_source.read};
        struct seen seen = load_dram(check, DISTANCE_BARE_NODE, &memory->bare_nodes[i]);
        check_figure(check, "node%u_DataSrc=%lu node%u_cycles=%lu", memory->bare_nodes[i].region.node,
                     median_of(check, &seen, &source), memory->bare_nodes[i].region.node,
                     median_of(check, &seen, &miss_latency));
    }
}

#define ZEN2_ON .since = GENERATION_ZEN2

static const struct check_info checks[] = {
    {"share.sibling", "A line that the sibling thread wrote is found in L1 or L2", KIND_TREND, FROM_WORKLOAD,
     CAP_OP_SAM, sibling_hits, ZEN2_ON, .company = WITH_SIBLING},
    {"share.ccx", "A line that another core of the CCX wrote comes from this CCX", KIND_TREND, FROM_LINUX, CAP_OP_SAM,
     same_ccx_is_local, ZEN2_ON, .company = WITH_SAME_CCX},
    {"share.near", "A line from another CCX of the node comes from a near cache", KIND_TREND, FROM_LINUX, CAP_OP_SAM,
     other_ccx_is_near, ZEN2_ON, .company = WITH_OTHER_CCX},
    {"share.node", "A line from another node of the socket comes from a far cache, with RmtNode and no RmtSocket",
     KIND_TREND, FROM_LINUX, CAP_OP_SAM, other_node_is_far, ZEN2_ON, .company = WITH_OTHER_NODE},
    {"share.socket", "A line from another socket comes from a far cache, with RmtSocket or before Zen 6 RmtNode",
     KIND_TREND, FROM_LINUX, CAP_OP_SAM, other_socket_is_far, ZEN2_ON, .company = WITH_OTHER_SOCKET},
    {"share.state",
     "A line that another core has just written has CacheHitSt 0, and the memory level of a modified line", KIND_TREND,
     FROM_LINUX, CAP_OP_SAM, written_line_is_modified, ZEN2_ON, .company = WITH_SAME_CCX},
    {"share.dram", "A flushed line comes from DRAM, of this socket or of another", KIND_TREND, FROM_LINUX, CAP_OP_SAM,
     dram_is_dram, ZEN2_ON},
    {"share.nodedram", "DRAM of another node of the socket has RmtNode and no RmtSocket", KIND_TREND, FROM_LINUX,
     CAP_OP_SAM, other_nodes_dram_is_on_this_socket, ZEN2_ON, .across_cpus = true},
    {"share.holder", "A line of the reader's own memory that another socket wrote", KIND_OBSERVATION, FROM_NOWHERE,
     CAP_OP_SAM, observe_crossed, ZEN2_ON, .company = WITH_OTHER_SOCKET},
    {"share.home", "A line of another socket's memory that a core of this CCX wrote", KIND_OBSERVATION, FROM_NOWHERE,
     CAP_OP_SAM, observe_far_home, ZEN2_ON, .company = WITH_SAME_CCX},
    {"share.stream", "A streaming store to a line that another core holds", KIND_OBSERVATION, FROM_NOWHERE, CAP_OP_SAM,
     observe_streaming, ZEN2_ON, .company = WITH_SAME_CCX},
    {"share.bare", "The source and latency of memory in nodes without CPUs", KIND_OBSERVATION, FROM_NOWHERE, CAP_OP_SAM,
     observe_bare_nodes, ZEN2_ON},
};

const struct check_group share_group = {"share", "Lines that cores share, and memory at each distance", checks,
                                        COUNT_OF(checks)};
