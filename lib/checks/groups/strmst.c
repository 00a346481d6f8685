/* Streaming stores, their filter, and RmtSocket, which the same capability grants. */
#include "lib/checks/bits.h"
#include "lib/checks/table.h"

#define NEEDS (CAP_OP_SAM | CAP_STRMST)

/* No handler runs after a discard, so a short period does for work that the filter drops whole. */
#define DROPPED_PERIOD 512U

#define YIELD_PERIODS 64U

#define STRING_STRIDE (16 * KIB)

static const char *const general_forms[] = {"stream_movnti_4", "stream_movnti_8", NULL};
static const char *const mmx_forms[] = {"stream_movntq_8", NULL};
static const char *const sse_forms[] = {"stream_movntdq_16", "stream_movntps_16", "stream_movntpd_16", NULL};
static const char *const avx_forms[] = {
    "stream_vmovntdq_16", "stream_vmovntps_16", "stream_vmovntpd_16", "stream_vmovntdq_32", "stream_vmovntps_32",
    "stream_vmovntpd_32", "stream_vmovntdq_64", "stream_vmovntps_64", "stream_vmovntpd_64", NULL};
static const char *const plain_forms[] = {"check_widths",    "check_stores",    "check_stores_16",
                                          "check_stores_32", "check_stores_64", NULL};

/* A form that the CPU lacks is left out, unless it has none. */
static void sample_forms(struct check *check, const char *const *forms, struct sampling sampling)
{
    for (size_t i = 0; forms[i]; i++) {
        sampling.program = forms[i];
        if (!i || can_run(check, forms[i])) {
            sample(check, sampling);
        }
    }
}

static void expect_flags_of(struct check *check, const char *const *forms, unsigned records)
{
    sample_forms(check, forms, (struct sampling){.records = records});
    expect_right(check, FIELD_BIT(FIELD_STRMST));
}

static void movnti_streams(struct check *check)
{
    expect_flags_of(check, general_forms, 48);
}

static void movntq_streams(struct check *check)
{
    expect_flags_of(check, mmx_forms, 12);
}

static void sse_forms_stream(struct check *check)
{
    expect_flags_of(check, sse_forms, 8);
}

static void avx_forms_stream(struct check *check)
{
    expect_flags_of(check, avx_forms, 6);
}

static void plain_store_does_not_stream(struct check *check)
{
    expect_flags_of(check, plain_forms, 8);
}

/* The bit may be left over from a store, but the registers are cleared at each start. */
static void load_does_not_stream(struct check *check)
{
    struct seen seen = sample(check, (struct sampling){"check_loads", .label = "load"});
    expect_most(check, &seen, &streaming_flag, IS(0));
}

static void streaming_store_has_its_address(struct check *check)
{
    sample(check, (struct sampling){"stream_movnti_8", .records = 12});
    sample(check, (struct sampling){"check_sparse_stream", .records = 12});
    expect_right(check, FIELD_BIT(FIELD_KIND) | FIELD_BIT(FIELD_LINEAR));
}

static void filter_passes_only_streaming_stores(struct check *check)
{
    sample(check, (struct sampling){"mixed_16", .event.strmst = true});
    sample(check, (struct sampling){"mixed_8", .event.strmst = true, .cycles = true, .records = 8});
    expect_right(check, FIELD_BIT(FIELD_FILTER));
}

static void filter_passes_no_plain_store(struct check *check)
{
    sample(check, (struct sampling){"check_stores", .records = 12});
    sample(check, (struct sampling){"check_widths", .event = {.period = DROPPED_PERIOD, .strmst = true},
                                    .periods = LEAK_PERIODS});
    expect_no_leak(check);
}

static void filter_knows_every_form(struct check *check)
{
    const char *const *const streaming[] = {general_forms, mmx_forms, sse_forms, avx_forms};
    for (size_t i = 0; i < COUNT_OF(streaming); i++) {
        sample_forms(check, streaming[i], (struct sampling){.event.strmst = true, .records = 4});
    }
    sample_forms(check, plain_forms + 1,
                 (struct sampling){.event = {.period = DROPPED_PERIOD, .strmst = true}, .periods = RECORDS_USUAL});
    expect_right(check, FIELD_BIT(FIELD_FILTER));
}

static void unit_restarts_after_a_discard(struct check *check)
{
    sample(check, (struct sampling){"check_sparse_stream", .event.strmst = true, .records = 12, .counted = COUNT_ALL});
}

static void discard_raises_no_nmi(struct check *check)
{
    struct seen seen = sample(check, (struct sampling){"check_stores", .event.strmst = true, .periods = 32});
    expect_quiet_discards(check, &seen, 32);
}

static void cleared_filter_passes_all(struct check *check)
{
    sample(check, (struct sampling){"stream_movnti_8", .event.strmst = true, .records = 4, .periods = 16});
    sample(check, (struct sampling){"check_stores", .records = 8});
}

static void filter_costs_nothing(struct check *check)
{
    struct sampling sampling = {"stream_movnti_8", "work", .event.period = 4096, .periods = YIELD_PERIODS};
    struct seen without = sample(check, sampling);
    sampling.event.strmst = true;
    struct seen with = sample(check, sampling);
    expect_spacing(check, &without, &with, BETWEEN(40, 170),
                   "work per streaming sample with the filter, against without");
}

/* With several sockets, only the SRAT tells which memory is the CPU's own. */
static void own_dram_is_local(struct check *check)
{
    const struct board *board = check_board(check);
    bool one_socket = board->socket_count <= 1 && board->node_count <= board->cpu_count;
    if (!one_socket && check->memory.own.region.node != board->cpus[check->number].node) {
        check_skip(check, "the SRAT gives this CPU no memory of its own");
    }
    struct seen near = sample(check, (struct sampling){"check_cold", .label = "near"});
    expect_right(check, FIELD_BIT(FIELD_REMOTE));
    if (one_socket || check->current.job.data[0].reach == REACH_OWN_NODE) {
        expect_most(check, &near, &dram_remote_socket, IS(0));
    }
}

static void far_dram_is_remote(struct check *check)
{
    struct seen far = sample(check, (struct sampling){"check_cold", "far", .memory = &check->memory.other_socket});
    expect_right(check, FIELD_BIT(FIELD_REMOTE));
    expect_most(check, &far, &dram_remote_socket, IS(1));
}

static void observe_status(struct check *check)
{
    static const struct bits source = {"DataSrc", IN_REGISTER(op.data2, OP_DATA2_DATA_SRC_LOW)};
    static const struct bits latency = {"DcMissLat", IN_REGISTER(op.data3, OP_DATA3_DC_MISS_LAT)};
    const struct bits *const fields[] = {&dc_miss, &l2_miss, &wc_access, &source, &latency};
    struct seen seen = sample(check, (struct sampling){.program = "stream_movntdq_16"});
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        figure_of(check, &seen, fields[i]);
    }
    seen = sample(check, (struct sampling){"check_sparse_stream", .records = 32, .counted = COUNT_PROGRAM});
    size_t others = 0;
    size_t left_over = 0;
    for (size_t i = 0; i < seen.kept; i++) {
        bool stores = seen.samples[i].op.data3 & OP_DATA3_ST_OP;
        others += !stores;
        left_over += !stores && (seen.samples[i].op.data2 & OP_DATA2_STRM_ST);
    }
    check_figure(check, "StrmSt_left_over=%zu/%zu", left_over, others);
    seen = sample(check, (struct sampling){"stream_movntdq_16", .event = {.strmst = true, .l3missonly = true},
                                           .counted = COUNT_ALL, .periods = 16});
    check_figure(check, "records_with_l3missonly=%lu", seen.records);
}

static void observe_census(struct check *check)
{
    static const char *const columns[] = {[MEMORY_WB] = "wb", [MEMORY_WC] = "wc", [MEMORY_UC] = "uc"};
    static const struct sampling rows[] = {
        {"stream_mov_8", .label = "mov"},
        {"stream_movnti_8", .label = "movnti"},
        {"stream_movntdq_16", .label = "movntdq"},
        {"stream_movntss_4", .label = "movntss"},
        {"stream_movntsd_8", .label = "movntsd"},
        {"stream_maskmovq_8", .label = "maskmovq"},
        {"stream_maskmovdqu_16", .label = "maskmovdqu"},
        {"stream_clzero_64", .label = "clzero"},
        {"stream_movdiri_8", .label = "movdiri"},
        {"stream_movdir64b_64", .label = "movdir64b"},
        {"stream_rep_stos_16384", "rep_stos", .stride = STRING_STRIDE},
    };
    char *census = check->result.census;
    for (const struct sampling *row = rows; row < rows + COUNT_OF(rows); row++) {
        for (enum memory_type type = MEMORY_WB; type <= MEMORY_UC && can_run(check, row->program); type++) {
            struct seen seen = sample(check, (struct sampling){row->program, .records = 6, .periods = 96, .type = type,
                                                               .stride = row->stride});
            struct portion flagged = portion_of(check, &seen, &streaming_flag, IS(1));
            text_append(census, CENSUS_SIZE, "%s %s=%zu/%zu%s", type == MEMORY_WB ? row->label : "", columns[type],
                        flagged.count, flagged.of, type == MEMORY_UC ? "\n" : "");
        }
    }
}

static const struct check_info checks[] = {
    {"strmst.movnti", "MOVNTI of 4 and 8 bytes sets StrmSt", KIND_RULE, FROM_ZEN6, NEEDS, .run = movnti_streams},
    {"strmst.movntq", "MOVNTQ sets StrmSt", KIND_RULE, FROM_ZEN6, NEEDS, .run = movntq_streams},
    {"strmst.sse", "MOVNTDQ, MOVNTPS and MOVNTPD set StrmSt", KIND_RULE, FROM_ZEN6, NEEDS, .run = sse_forms_stream},
    {"strmst.avx", "Their VEX and EVEX forms set StrmSt, in each width that the CPU has", KIND_RULE, FROM_ZEN6, NEEDS,
     .run = avx_forms_stream},
    {"strmst.plain", "A plain store to write-back memory, of any width, has no StrmSt", KIND_RULE, FROM_ZEN6, NEEDS,
     .run = plain_store_does_not_stream},
    {"strmst.loads", "A load has no StrmSt", KIND_TREND, FROM_ZEN6, NEEDS, .run = load_does_not_stream},
    {"strmst.address", "A streaming store has StOp and the address that it wrote", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM, .run = streaming_store_has_its_address},
    {"strmst.only", "In a mixed loop the filter passes only streaming stores, counting ops or cycles", KIND_RULE,
     FROM_ZEN6, NEEDS, filter_passes_only_streaming_stores, .suspect = STREAMING_SUSPECT},
    {"strmst.none", "The filter passes nothing of a loop of plain stores, which gives samples without it", KIND_RULE,
     FROM_ZEN6, NEEDS, .run = filter_passes_no_plain_store},
    {"strmst.forms", "The filter passes each form and width of streaming store, and no width of plain store", KIND_RULE,
     FROM_ZEN6, NEEDS, filter_knows_every_form, .suspect = STREAMING_SUSPECT},
    {"strmst.restart", "After the filter discards a sample, the unit goes on by itself", KIND_RULE, FROM_ZEN6, NEEDS,
     unit_restarts_after_a_discard, .suspect = STREAMING_SUSPECT},
    {"strmst.quiet", "A sample that the filter discards raises no NMI", KIND_RULE, FROM_ZEN6, NEEDS,
     .run = discard_raises_no_nmi},
    {"strmst.clear", "Clearing the filter brings plain stores back", KIND_RULE, FROM_ZEN6, NEEDS,
     .run = cleared_filter_passes_all},
    {"strmst.yield", "The filter costs no streaming samples", KIND_TREND, FROM_ZEN6, NEEDS | CAP_OP_CNT,
     .run = filter_costs_nothing},
    {"strmst.local", "Loads from the DRAM of the CPU's own socket have RmtSocket 0", KIND_RULE, FROM_ZEN6, NEEDS,
     .run = own_dram_is_local},
    {"strmst.remote", "Loads from the DRAM that SRAT puts on another socket have RmtSocket 1", KIND_RULE, FROM_ZEN6,
     NEEDS, far_dram_is_remote, .suspect = "silicon, or an SRAT that puts the memory in the wrong node"},
    {"strmst.status", "What else a streaming store's record shows, and whether StrmSt lingers", KIND_OBSERVATION,
     FROM_NOWHERE, NEEDS | CAP_ZEN4, .run = observe_status},
    {"strmst.census", "The share of stores with StrmSt, by instruction and memory type", KIND_OBSERVATION, FROM_NOWHERE,
     NEEDS, .run = observe_census},
};

const struct check_group strmst_group = {"strmst", "Streaming stores, their filter, and RmtSocket", checks,
                                         COUNT_OF(checks)};
