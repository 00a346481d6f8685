/*
 * Streaming stores, their filter, and RmtSocket, which the same capability grants. StrmSt may be left over from an
 * earlier record, so a loop that mixes both kinds of store is judged by RIP, and a plain store only in a loop of its
 * own.
 */
#include "lib/check/census.h"
#include "lib/check/judge.h"
#include "lib/check/table.h"
#include "lib/check/terms.h"
#include "lib/check/trial.h"

#define NEEDS (CAP_OP_SAM | CAP_STRMST)

static bool at_streaming_store(const struct record *record)
{
    return record_at(record, INSN_STREAMING);
}

static bool is_plain_store(const struct record *record)
{
    return marked_stores.test(record) && !at_streaming_store(record);
}

static bool is_addressed_store(const struct record *record)
{
    return marked_stores.test(record) && own_linear_address.valid(record);
}

/* The n-th store of the loop writes to every 16th place from the n-th on. */
static bool address_fits(const struct record *record)
{
    const struct kernel_job *job = &record->from->job;
    uint64_t place = (record->sample->op.lin_addr - (uintptr_t)job->base) / job->stride;
    return place < job->iterations * STREAM_STORES && place % STREAM_STORES == record_slot(record) &&
           record->sample->op.lin_addr % job->stride == 0;
}

static bool from_dram(const struct record *record)
{
    return marked_accesses.test(record) && op_from_dram(&record->from->ibs, &record->sample->op);
}

static const struct selector plain_stores = {"records of a plain store", is_plain_store};
static const struct selector addressed_stores = {"records of the store with DcLinAddrValid", is_addressed_store};
static const struct selector dram_loads = {"records of the load with DataSrc DRAM", from_dram};

/* Outside the loop, a string instruction of the probe's or of SMM code may count as streaming. */
static const struct field streaming_rip = {"RIP is a streaming store", .statement = at_streaming_store,
                                           .valid = record_in_kernel};
static const struct field stored_address = {"DC_LINAD is one that this store writes", .statement = address_fits};
static const struct field remote_socket = {"RmtSocket", REGISTER_BITS(op.data2, OP_DATA2_RMT_SOCKET)};

static void judge_yield(const struct evidence *trials, size_t count, struct finding *finding)
{
    static const struct bounds about_equal = {40, 170};
    (void)count;
    judge_pair(trials, about_equal, "work per streaming sample with the filter, against without", finding);
}

static void judge_quiet(const struct evidence *trial, size_t count, struct finding *finding)
{
    (void)count;
    judge_quiet_discards(trial, finding);
}

static bool one_socket(const struct board *board)
{
    return board->socket_count <= 1 && board->node_count <= board->cpu_count; /* or its CPUs are not all known */
}

static bool several_sockets(const struct board *board)
{
    return board->socket_count > 1;
}

/* A form that the CPU lacks is left out. */
#define STORES(name, flag, records)                                                                                    \
    TRIAL(.kernel = (name), .chosen = &marked_stores, .wanted = (records), .expect = {EVERY(streaming_flag, flag)},    \
          .optional = true)
#define FILTERED(name, ...) TRIAL(.kernel = (name), .event.strmst = true, .chosen = &all_records, __VA_ARGS__)
#define DRAM_LOADS(...)     TRIAL(.kernel = "check_cold", .chosen = &dram_loads, __VA_ARGS__)

static const struct check checks[] = {
    {"strmst.movnti", "MOVNTI of 4 and 8 bytes sets StrmSt", KIND_RULE, FROM_ZEN6, NEEDS,
     TRIALS(STORES("stream_movnti_4", 1, 16), STORES("stream_movnti_8", 1, 96))},
    {"strmst.movntq", "MOVNTQ sets StrmSt", KIND_RULE, FROM_ZEN6, NEEDS, TRIALS(STORES("stream_movntq_8", 1, 12))},
    {"strmst.sse", "MOVNTDQ, MOVNTPS and MOVNTPD set StrmSt", KIND_RULE, FROM_ZEN6, NEEDS,
     TRIALS(STORES("stream_movntdq_16", 1, 8), STORES("stream_movntps_16", 1, 8), STORES("stream_movntpd_16", 1, 8))},
    {"strmst.avx", "Their VEX and EVEX forms set StrmSt, in each width that the CPU has", KIND_RULE, FROM_ZEN6, NEEDS,
     TRIALS(STORES("stream_vmovntdq_16", 1, 6), STORES("stream_vmovntps_16", 1, 6), STORES("stream_vmovntpd_16", 1, 6),
            STORES("stream_vmovntdq_32", 1, 6), STORES("stream_vmovntps_32", 1, 6), STORES("stream_vmovntpd_32", 1, 6),
            STORES("stream_vmovntdq_64", 1, 6), STORES("stream_vmovntps_64", 1, 6),
            STORES("stream_vmovntpd_64", 1, 6))},
    {"strmst.plain", "A plain store to write-back memory, of any width, has no StrmSt", KIND_RULE, FROM_ZEN6, NEEDS,
     TRIALS(STORES("check_stores", 0, 16), STORES("check_stores_16", 0, 8), STORES("check_stores_32", 0, 8),
            STORES("check_stores_64", 0, 8))},
    {"strmst.loads", "A load has no StrmSt", KIND_TREND, FROM_ZEN6, NEEDS,
     TRIALS(
         {.kernel = "check_loads", .label = "load", .chosen = &marked_accesses, .expect = {MOST(streaming_flag, 0)}})},
    {"strmst.address", "A streaming store has StOp and the address that it wrote", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM,
     TRIALS({.kernel = "stream_movnti_8",
             .pages = PAGES_4K,
             .chosen = &addressed_stores,
             .wanted = 24,
             .expect = {EVERY(stored_address, 1)}})},
    {"strmst.only", "In a mixed loop the filter passes only streaming stores, counting ops or cycles", KIND_RULE,
     FROM_ZEN6, NEEDS,
     TRIALS(FILTERED("mixed_16", .expect = {SOME(in_kernel, 1), EVERY(streaming_rip, 1), EVERY(streaming_flag, 1),
                                            EVERY(st_op, 1)}),
            FILTERED("mixed_8", .count_cycles = true, .wanted = 8,
                     .expect = {EVERY(streaming_rip, 1), EVERY(streaming_flag, 1)}))},
    {"strmst.none", "The filter passes nothing of a loop of plain stores, which gives samples without it", KIND_RULE,
     FROM_ZEN6, NEEDS,
     TRIALS({.kernel = "check_stores", .chosen = &marked_stores, .wanted = 12},
            FILTERED("check_stores", .follows_control = true,
                     .expect = {EVERY(streaming_rip, 1), EVERY(streaming_flag, 1)}))},
    {"strmst.restart", "After the filter discards a sample, the unit goes on by itself", KIND_RULE, FROM_ZEN6, NEEDS,
     TRIALS(FILTERED("check_sparse_stream", .wanted = 12))},
    {"strmst.quiet", "A sample that the filter discards raises no NMI", KIND_RULE, FROM_ZEN6, NEEDS,
     TRIALS(FILTERED("check_stores", .periods = 32)), .judge = judge_quiet},
    {"strmst.clear", "Clearing the filter brings plain stores back", KIND_RULE, FROM_ZEN6, NEEDS,
     TRIALS(FILTERED("stream_movnti_8", .wanted = 4, .periods = 16),
            {.kernel = "mixed_8", .chosen = &plain_stores, .wanted = 8})},
    {"strmst.yield", "The filter costs no streaming samples", KIND_TREND, FROM_ZEN6, NEEDS | CAP_OP_CNT,
     TRIALS({.kernel = "stream_movnti_8", .label = "work", .chosen = &marked_stores, .wanted = 48},
            {.kernel = "stream_movnti_8", .event.strmst = true, .chosen = &marked_stores, .wanted = 48}),
     .judge = judge_yield},
    {"strmst.local", "Loads from DRAM have RmtSocket 0: all on one socket, most of the local ones on several",
     KIND_RULE, FROM_ZEN6, NEEDS,
     TRIALS(DRAM_LOADS(.label = "near", .expect = {EVERY(remote_socket, 0)}, .optional = true, .suits = one_socket),
            DRAM_LOADS(.label = "near", .placement = PLACE_LOCAL, .expect = {MOST(remote_socket, 0)}, .optional = true,
                       .suits = several_sockets))},
    {"strmst.remote", "Most loads from the DRAM that SRAT puts on another socket have RmtSocket 1", KIND_RULE,
     FROM_ZEN6, NEEDS, .suspect = "silicon, or an SRAT that puts the memory in the wrong node",
     TRIALS(DRAM_LOADS(.label = "far", .placement = PLACE_OTHER_SOCKET, .expect = {MOST(remote_socket, 1)}))},
    {"strmst.status", "What else a streaming store's record shows, and whether StrmSt lingers", KIND_OBSERVATION,
     FROM_NOWHERE, NEEDS | CAP_ZEN4,
     TRIALS({.kernel = "stream_movntdq_16", .chosen = &marked_stores, .periods = 64},
            {.kernel = "mixed_8", .chosen = &plain_stores, .wanted = 8, .periods = 64},
            FILTERED("stream_movntdq_16", .event.l3missonly = true, .periods = 16)),
     .judge = observe_streaming_status},
    {"strmst.census", "The share of stores with StrmSt, by instruction and memory type", KIND_OBSERVATION, FROM_NOWHERE,
     NEEDS,
     TRIALS(CENSUS_ROW("mov", "stream_mov_8", 0), CENSUS_ROW("movnti", "stream_movnti_8", 0),
            CENSUS_ROW("movntdq", "stream_movntdq_16", 0), CENSUS_ROW("movntss", "stream_movntss_4", 0),
            CENSUS_ROW("movntsd", "stream_movntsd_8", 0), CENSUS_ROW("maskmovq", "stream_maskmovq_8", 0),
            CENSUS_ROW("maskmovdqu", "stream_maskmovdqu_16", 0), CENSUS_ROW("clzero", "stream_clzero_64", 0),
            CENSUS_ROW("movdiri", "stream_movdiri_8", 0), CENSUS_ROW("movdir64b", "stream_movdir64b_64", 0),
            CENSUS_ROW("rep_stos", "stream_rep_stos_16384", 16 * KIB)),
     .judge = observe_census},
};

const struct check_group strmst_group = {"strmst", "Streaming stores, their filter, and RmtSocket", checks,
                                         COUNT_OF(checks)};
