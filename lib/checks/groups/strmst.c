/* Streaming stores, their filter, and RmtSocket, which the same capability grants. */
#include "lib/checks/expect.h"
#include "lib/checks/groups/any_unit.h"
#include "lib/checks/table.h"

#define NEEDS (CAP_OP_SAM | CAP_STRMST)

#define STRING_STRIDE (16 * KIB)

#define GENERAL_FORMS KERNEL_stream_movnti_4, KERNEL_stream_movnti_8
#define SSE_FORMS     KERNEL_stream_movntdq_16, KERNEL_stream_movntps_16, KERNEL_stream_movntpd_16
#define AVX_FORMS                                                                                                      \
    KERNEL_stream_vmovntdq_16, KERNEL_stream_vmovntps_16, KERNEL_stream_vmovntpd_16, KERNEL_stream_vmovntdq_32,        \
        KERNEL_stream_vmovntps_32, KERNEL_stream_vmovntpd_32, KERNEL_stream_vmovntdq_64, KERNEL_stream_vmovntps_64,    \
        KERNEL_stream_vmovntpd_64
#define PLAIN_FORMS KERNEL_check_stores, KERNEL_check_stores_16, KERNEL_check_stores_32, KERNEL_check_stores_64

/* A form that the CPU lacks is left out. */
static void sample_forms(struct check *check, const enum kernel *forms, struct sampling sampling)
{
    for (; *forms; forms++) {
        sampling.program = *forms;
        if (can_run(check, *forms)) {
            sample(check, sampling);
        }
    }
}

/* The bit may be left over from a store, but the registers are cleared at each start. */
static void load_does_not_stream(struct check *check)
{
    struct batch batch = SAMPLE(check, check_loads, .label = "load");
    expect_most(check, &batch, (struct bits){FIELD_STRM_ST, .valid = in_any_record}, IS(0));
}

static void filter_passes_only_streaming_stores(struct check *check)
{
    SAMPLE(check, mixed_16, .event.strmst = true);
    SAMPLE(check, mixed_8, .event.strmst = true, .cycles = true, .records = 8);
}

static void filter_passes_no_plain_store(struct check *check)
{
    SAMPLE(check, check_stores, .records = 12);
    sample_for_leaks(check, (struct sampling){KERNEL_check_widths, .event.strmst = true});
}

static void filter_knows_every_form(struct check *check)
{
    sample_forms(check, (enum kernel[]){GENERAL_FORMS, KERNEL_stream_movntq_8, SSE_FORMS, AVX_FORMS, KERNEL_NONE},
                 (struct sampling){.event.strmst = true, .records = 4});
    sample_forms(check, (enum kernel[]){PLAIN_FORMS, KERNEL_NONE},
                 (struct sampling){.event = {.period = DROPPED_OP_PERIOD, .strmst = true}, .periods = RECORDS_USUAL});
}

static void unit_restarts_after_a_discard(struct check *check)
{
    SAMPLE(check, check_sparse_stream, .event.strmst = true, .records = 12, .counted = COUNT_ALL);
}

static void discard_raises_no_nmi(struct check *check)
{
    struct batch batch = SAMPLE(check, check_stores, .event.strmst = true, .periods = 32);
    expect_quiet_discards(check, &batch, 32);
}

static void cleared_filter_passes_all(struct check *check)
{
    SAMPLE(check, stream_movnti_8, .event.strmst = true, .records = 4, .periods = 16);
    SAMPLE(check, check_stores, .records = 8);
}

static void filter_costs_nothing(struct check *check)
{
    expect_passes(check, (struct sampling){KERNEL_stream_movnti_8, "passed", .event.strmst = true}, false);
}

static void own_dram_is_local(struct check *check)
{
    struct batch near = SAMPLE(check, check_cold, .label = "near");
    expect_most(check, &near, OF(RMT_SOCKET), IS(0));
}

static void far_dram_is_remote(struct check *check)
{
    struct batch far = SAMPLE(check, check_cold, "far", .memory = &check->sampler->slices[SLICE_OTHER_SOCKET]);
    expect_most(check, &far, OF(RMT_SOCKET), IS(1));
}

static void observe_status(struct check *check)
{
    static const enum field shown[] = {FIELD_DC_MISS, FIELD_L2_MISS, FIELD_WC_MEM_ACC, FIELD_DATA_SRC,
                                       FIELD_DC_MISS_LAT};
    struct batch batch = SAMPLE(check, stream_movntdq_16);
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        figure_of(check, &batch, (struct bits){shown[i], .valid = in_any_record});
    }
    batch = SAMPLE(check, check_sparse_stream, .records = 32, .counted = COUNT_PROGRAM);
    size_t others = 0;
    size_t left_over = 0;
    for (size_t i = 0; i < batch.kept; i++) {
        bool stores = batch.samples[i].op.data3 & OP_DATA3_ST_OP;
        others += !stores;
        left_over += !stores && (batch.samples[i].op.data2 & OP_DATA2_STRM_ST);
    }
    check_share(check, left_over, others, "StrmSt_left_over");
    batch = SAMPLE(check, stream_movntdq_16, .event = {.strmst = true, .l3missonly = true}, .counted = COUNT_ALL,
                   .periods = 16);
    check_figure(check, batch.records, "records_with_l3missonly");
}

static void observe_census(struct check *check)
{
    static const char *const columns[] = {[MEMORY_WB] = "wb", [MEMORY_WC] = "wc", [MEMORY_UC] = "uc"};
    static const struct sampling rows[] = {
        {KERNEL_stream_mov_8, .label = "mov"},
        {KERNEL_stream_movnti_8, .label = "movnti"},
        {KERNEL_stream_movntdq_16, .label = "movntdq"},
        {KERNEL_stream_movntss_4, .label = "movntss"},
        {KERNEL_stream_movntsd_8, .label = "movntsd"},
        {KERNEL_stream_maskmovq_8, .label = "maskmovq"},
        {KERNEL_stream_maskmovdqu_16, .label = "maskmovdqu"},
        {KERNEL_stream_clzero_64, .label = "clzero"},
        {KERNEL_stream_movdiri_8, .label = "movdiri"},
        {KERNEL_stream_movdir64b_64, .label = "movdir64b"},
        {KERNEL_stream_rep_stos_16384, "rep_stos", .stride = STRING_STRIDE},
    };
    char *census = check->figures.census;
    for (const struct sampling *row = rows; row < rows + COUNT_OF(rows); row++) {
        for (enum memory_type type = MEMORY_WB; type <= MEMORY_UC && can_run(check, row->program); type++) {
            struct batch batch = sample(check, (struct sampling){row->program, .records = 6, .periods = 96,
                                                                 .type = type, .stride = row->stride});
            struct portion flagged = portion_of(check, &batch, OF(STRM_ST), IS(1));
            text_append(census, CENSUS_SIZE, "%s %s=%zu/%zu%s", type == MEMORY_WB ? row->label : "", columns[type],
                        flagged.count, flagged.of, type == MEMORY_UC ? "\n" : "");
        }
    }
}

static const struct check_info checks[] = {
    {"strmst.movnti", "MOVNTI of 4 and 8 bytes sets StrmSt", KIND_RULE, FROM_ZEN6, NEEDS, RULE_BIT(RULE_STRMST),
     PROGRAMS(GENERAL_FORMS), .records = 48},
    {"strmst.movntq", "MOVNTQ sets StrmSt", KIND_RULE, FROM_ZEN6, NEEDS, RULE_BIT(RULE_STRMST),
     PROGRAMS(KERNEL_stream_movntq_8)},
    {"strmst.sse", "MOVNTDQ, MOVNTPS and MOVNTPD set StrmSt", KIND_RULE, FROM_ZEN6, NEEDS, RULE_BIT(RULE_STRMST),
     PROGRAMS(SSE_FORMS), .records = 8},
    {"strmst.avx", "Their VEX and EVEX forms set StrmSt, in each width that the CPU has", KIND_RULE, FROM_ZEN6, NEEDS,
     RULE_BIT(RULE_STRMST), PROGRAMS(AVX_FORMS), .records = 6, .requires = NEEDS_AVX},
    {"strmst.plain", "A plain store to write-back memory, of any width, has no StrmSt", KIND_RULE, FROM_ZEN6, NEEDS,
     RULE_BIT(RULE_STRMST), PROGRAMS(KERNEL_check_widths, PLAIN_FORMS), .records = 8},
    {"strmst.loads", "A load has no StrmSt", KIND_TREND, FROM_ZEN6, NEEDS, .run = load_does_not_stream},
    {"strmst.address", "A streaming store has StOp and the address that it wrote", KIND_RULE, FROM_REGISTERS,
     CAP_OP_SAM, RULE_BIT(RULE_KIND) | RULE_BIT(RULE_LINEAR),
     PROGRAMS(KERNEL_stream_movnti_8, KERNEL_check_sparse_stream)},
    {"strmst.only", "In a mixed loop the filter passes only streaming stores, counting ops or cycles", KIND_RULE,
     FROM_ZEN6, NEEDS, RULE_BIT(RULE_FILTER), .run = filter_passes_only_streaming_stores, .suspect = STREAMING_SUSPECT,
     ABOUT(FIELD_STRM_ST_ONLY)},
    {"strmst.none", "The filter passes nothing of a loop of plain stores, which gives samples without it", KIND_RULE,
     FROM_ZEN6, NEEDS, RULE_BIT(RULE_FILTER), .run = filter_passes_no_plain_store, ABOUT(FIELD_STRM_ST_ONLY)},
    {"strmst.forms", "The filter passes each form and width of streaming store, and no width of plain store", KIND_RULE,
     FROM_ZEN6, NEEDS, RULE_BIT(RULE_FILTER), .run = filter_knows_every_form, .suspect = STREAMING_SUSPECT,
     ABOUT(FIELD_STRM_ST_ONLY)},
    {"strmst.restart", "After the filter discards a sample, the unit goes on by itself", KIND_RULE, FROM_ZEN6, NEEDS,
     .run = unit_restarts_after_a_discard, .suspect = STREAMING_SUSPECT, ABOUT(FIELD_STRM_ST_ONLY)},
    {"strmst.quiet", "A sample that the filter discards raises no NMI", KIND_RULE, FROM_ZEN6, NEEDS,
     .run = discard_raises_no_nmi, ABOUT(FIELD_STRM_ST_ONLY)},
    {"strmst.clear", "Clearing the filter brings plain stores back", KIND_RULE, FROM_ZEN6, NEEDS,
     .run = cleared_filter_passes_all, ABOUT(FIELD_STRM_ST_ONLY)},
    {"strmst.yield", "The filter costs no streaming samples", KIND_TREND, FROM_ZEN6, NEEDS | CAP_OP_CNT,
     .run = filter_costs_nothing, ABOUT(FIELD_STRM_ST_ONLY)},
    {"strmst.local", "Loads from the DRAM of the CPU's own socket have RmtSocket 0", KIND_RULE, FROM_ZEN6, NEEDS,
     .requires = NEEDS_OWN_NODE, .run = own_dram_is_local},
    {"strmst.remote", "Loads from the DRAM that SRAT puts on another socket have RmtSocket 1", KIND_RULE, FROM_ZEN6,
     NEEDS, .requires = NEEDS_OTHER_SOCKET, .run = far_dram_is_remote,
     .suspect = "silicon, or an SRAT that puts the memory in the wrong node"},
    {"strmst.status", "What else a streaming store's record shows, and whether StrmSt lingers", KIND_OBSERVATION,
     FROM_NOWHERE, NEEDS | CAP_ZEN4, .run = observe_status},
    {"strmst.census", "The share of stores with StrmSt, by instruction and memory type", KIND_OBSERVATION, FROM_NOWHERE,
     NEEDS, .run = observe_census},
};

const struct check_group strmst_group = {"strmst", "Streaming stores, their filter, and RmtSocket", checks,
                                         COUNT_OF(checks)};
