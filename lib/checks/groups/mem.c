/* What a record says of a load or store: its addresses, its kind, and how far away the data was. */
#include "lib/checks/bits.h"
#include "lib/checks/table.h"

/* An L3 hit takes 45 to 53 cycles on Zen 2 to 4, and DRAM 327 to 636. Before Zen the clocks were slower. */
#define DRAM_CYCLES_MIN     100U
#define OLD_DRAM_CYCLES_MIN 40U

/* Past every L1, and within every L2. */
#define L2_FOOTPRINT (256 * KIB)

/* A page walk that finds its tables in the caches. */
#define REFILL_CYCLES_MAX 2047U

/* A device answers slowly. */
#define DEVICE_PERIOD 256U

static const struct sampling hot_loads = {"check_loads", .label = "hot"};
static const struct sampling cold_loads = {"check_cold", .label = "cold"};

static bool is_translated(const struct ibs_cpu *cpu, const struct sample *sample)
{
    (void)cpu;
    return sample->op.data3 & OP_DATA3_PHY_ADDR_VALID;
}

static const struct bits linear_valid = {"DcLinAddrValid", IN_REGISTER(op.data3, OP_DATA3_LIN_ADDR_VALID)};
static const struct bits physical_valid = {"DcPhyAddrValid", IN_REGISTER(op.data3, OP_DATA3_PHY_ADDR_VALID)};

static void linear_address_is_right(struct check *check)
{
    struct seen loads = sample(check, (struct sampling){.program = "check_loads"});
    struct seen stores = sample(check, (struct sampling){.program = "check_stores"});
    expect_right(check, FIELD_BIT(FIELD_LINEAR));
    expect_most(check, &loads, &linear_valid, IS(1));
    expect_most(check, &stores, &linear_valid, IS(1));
}

static void physical_address_is_right(struct check *check)
{
    static const struct bits address = {"DC_PHYSAD", IN_REGISTER(op.phys_addr, UINT64_MAX)};
    const struct board_memory *memory = &check->suite->memory;
    struct seen stores = sample(check, (struct sampling){"check_stores", .pages = PAGES_2M});
    skip_if_hidden(check, &stores, &address, &physical_valid);
    expect_most(check, &stores, &physical_valid, IS(1));
    for (unsigned i = 0; i < memory->spread_count; i++) {
        sample(check, (struct sampling){"check_loads", .records = 8, .memory = &memory->spread[i]});
    }
    expect_right(check, FIELD_BIT(FIELD_PHYSICAL));
}

/* A valid bit may be left over from a tag in the probe's own code, but each start clears OP_DATA3. */
static void no_access_has_no_address(struct check *check)
{
    enum {
        FRESH_STARTS = 8
    };
    struct seen seen;
    unsigned starts = 0;
    do {
        seen = sample(check, (struct sampling){"check_adds", .records = 4});
    } while (seen.ran && ++starts < FRESH_STARTS &&
             !(portion_of(check, &seen, &linear_valid, IS(0)).count &&
               portion_of(check, &seen, &physical_valid, IS(0)).count));
    expect_ever(check, &seen, &linear_valid, false);
    expect_ever(check, &seen, &physical_valid, false);
}

static uint64_t width_bytes(const struct ibs_cpu *cpu, const struct sample *sample)
{
    (void)cpu;
    return BIT(field_get(sample->op.data3, OP_DATA3_MEM_WIDTH)) / 2;
}

static const struct bits width = {"OpMemWidth", .read = width_bytes};

static void width_is_right(struct check *check)
{
    struct seen seen = sample(check, (struct sampling){"check_widths", .records = 40});
    expect_right(check, FIELD_BIT(FIELD_WIDTH));
    expect_most(check, &seen, &width, AT_LEAST(1));
}

/* Some cores split a wide access in halves. */
static void observe_wide_stores(struct check *check)
{
    static const char *const programs[] = {"check_stores_32", "check_stores_64"};
    for (unsigned i = 0; i < COUNT_OF(programs) && (!i || can_run(check, programs[i])); i++) {
        struct seen seen = sample(check, (struct sampling){programs[i], .records = 8});
        struct portion whole = portion_of(check, &seen, &width, IS(32U << i));
        check_figure(check, "whole_%u=%zu/%zu", 32U << i, whole.count, whole.of);
    }
}

/* The bit reports a penalty, which a core need not pay. */
static void split_load_is_misaligned(struct check *check)
{
    static const struct bits misaligned = {"DcMisAcc", IN_REGISTER(op.data3, OP_DATA3_MIS_ACC)};
    struct seen split = sample(check, (struct sampling){"check_split_loads", .label = "split"});
    struct seen aligned = sample(check, hot_loads);
    expect_some(check, &split, &misaligned, IS(1));
    expect_ever(check, &aligned, &misaligned, false);
}

static void locked_op_is_flagged(struct check *check)
{
    static const struct bits locked = {"DcLockedOp", IN_REGISTER(op.data3, OP_DATA3_LOCKED_OP)};
    struct seen with = sample(check, (struct sampling){"check_locked_adds", "locked", .records = 8});
    struct seen without = sample(check, (struct sampling){"check_memory_adds", .label = "plain"});
    expect_ever(check, &with, &locked, true);
    figure_of(check, &with, &locked);
    expect_most(check, &without, &locked, IS(0));
}

/* PAT UC over write-back DRAM is the type CD, so only mem.mmio can demand DcUcMemAcc. */
static void type_follows_the_page(struct check *check)
{
    sample(check, (struct sampling){"check_loads", .records = 12, .type = MEMORY_WC});
    sample(check, (struct sampling){"check_stores", .records = 6, .type = MEMORY_WC});
    sample(check, (struct sampling){"check_loads", .records = 12});
    struct seen disabled = sample(check, (struct sampling){"check_loads", "cd", .records = 8, .type = MEMORY_UC});
    figure_of(check, &disabled, &uc_access);
    expect_right(check, FIELD_BIT(FIELD_TYPE));
}

/* Without dtlb_pgsize the two bits say in which page the L1 TLB hit, and read as the same code. */
static bool has_page_size(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return is_translated(cpu, sample) && (cpu_has(cpu, CAP_DTLB_PGSIZE) || !(sample->op.data3 & OP_DATA3_L1_TLB_MISS));
}

static uint64_t page_code(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return op_page_code(cpu, sample->op.data3);
}

static void page_size_is_told(struct check *check)
{
    static const struct bits size = {"DcPageSize", .valid = has_page_size, .read = page_code};
    const struct memory *gigabyte = &check->suite->memory.gigabyte;
    struct seen seen = sample(check, (struct sampling){"check_loads", .records = 12});
    expect_most(check, &seen, &size, IS(PAGE_CODE_4K));
    seen = sample(check, (struct sampling){"check_loads", .records = 12, .pages = PAGES_2M});
    expect_most(check, &seen, &size, IS(PAGE_CODE_2M));
    if (gigabyte->region.bytes) {
        seen = sample(check, (struct sampling){"check_loads", .records = 12, .memory = gigabyte, .pages = PAGES_1G});
        expect_most(check, &seen, &size, IS(PAGE_CODE_1G));
    }
}

static void prefetch_is_flagged(struct check *check)
{
    static const struct bits prefetch = {"SwPf", IN_REGISTER(op.data3, OP_DATA3_SW_PF)};
    struct seen prefetches = sample(check, (struct sampling){"check_prefetches", .label = "prefetch"});
    struct seen loads = sample(check, (struct sampling){"check_loads", .label = "load"});
    expect_ever(check, &prefetches, &prefetch, true);
    figure_of(check, &prefetches, &prefetch);
    expect_most(check, &loads, &prefetch, IS(0));
}

static void flushed_line_misses(struct check *check)
{
    const struct bits *const flags[] = {&dc_miss, &l2_miss};
    struct seen cold = sample(check, cold_loads);
    struct seen hot = sample(check, hot_loads);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        expect_ever(check, &cold, flags[i], true);
        expect_ever(check, &hot, flags[i], false);
        expect_most(check, &cold, flags[i], IS(1));
        expect_most(check, &hot, flags[i], IS(0));
    }
}

static void flushed_line_is_from_dram(struct check *check)
{
    struct seen cold = sample(check, cold_loads);
    expect_most(check, &cold, &data_source, IS(SOURCE_DRAM));
}

static void some_lines_are_from_l3(struct check *check)
{
    struct seen seen = sample(check, (struct sampling){"check_scattered", .memory = &check->suite->memory.l3,
                                                       .pages = PAGES_2M, .footprint = L3_FOOTPRINT, .warm = true});
    expect_some(check, &seen, &data_source,
                IS(check_has(check, CAP_ZEN4) ? SOURCE_EXT_LOCAL_CCX : SOURCE_OLD_LOCAL_CACHE));
}

static bool has_any_source(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return op_data_source(cpu, sample->op.data2) != SOURCE_NONE;
}

/* The APIC's version register is each CPU's own. The others answer one CPU at a time. */
static void device_is_uncacheable(struct check *check)
{
    const struct bits source = {data_source.name, .valid = has_any_source, .read = data_source.read};
    struct ibs_route route;
    struct outcome outcome = {0};
    bool has_page = check->cpu->route(&route, &outcome) && route.mode == APIC_XAPIC;
    uint64_t device = has_page ? route.apic_base + APIC_VERSION : check_board(check)->device_register;
    if (check_outcome(check, &outcome) && !device) {
        check_skip(check, "needs xAPIC mode, an HPET or ECAM");
    }
    struct seen seen = sample(check, (struct sampling){"check_one_register", .event.period = DEVICE_PERIOD,
                                                       .records = 3, .device = device, .call_ops = DEVICE_PERIOD});
    expect_ever(check, &seen, &uc_access, true);
    expect_most(check, &seen, &uc_access, IS(1));
    expect_most(check, &seen, &source, IS(SOURCE_IO));
}

static uint64_t latency_past_retirement(const struct ibs_cpu *cpu, const struct sample *sample)
{
    uint64_t cycles = field_get(sample->op.data3, OP_DATA3_DC_MISS_LAT);
    (void)cpu;
    return cycles - min_u64(cycles, field_get(sample->op.data, OP_DATA_TAG_TO_RET));
}

static void latency_is_plausible(struct check *check)
{
    const struct bits excess = {"DcMissLat beyond TagToRetCtr", .valid = miss_latency.valid,
                                .read = latency_past_retirement};
    struct seen l2 = sample(check, (struct sampling){"check_scattered", .records = 12, .pages = PAGES_2M,
                                                     .footprint = L2_FOOTPRINT, .warm = true});
    struct seen dram = sample(check, (struct sampling){"check_cold", .records = 12});
    uint64_t l2_cycles = median_of(check, &l2, &miss_latency);
    uint64_t dram_cycles = median_of(check, &dram, &miss_latency);
    check_figure(check, "l2_cycles=%lu dram_cycles=%lu", l2_cycles, dram_cycles);
    expect_most(check, &dram, &miss_latency,
                AT_LEAST(check->ibs.generation >= GENERATION_ZEN1 ? DRAM_CYCLES_MIN : OLD_DRAM_CYCLES_MIN));
    expect_most(check, &dram, &excess, IS(0));
    if (l2.ran && dram.ran) {
        expect_ratio(check, l2_cycles, dram_cycles, BETWEEN(0, 50),
                     "the median DcMissLat from L2, against that from DRAM");
    }
}

static bool has_refill(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return cpu_has_late_data3_fields(cpu) && is_translated(cpu, sample);
}

/* From Zen 4 on the TLB fields hold junk without a physical address. */
static void dropped_translation_misses(struct check *check)
{
    static const struct bits misses[] = {
        {"DcL1TlbMiss", IN_REGISTER(op.data3, OP_DATA3_L1_TLB_MISS), .valid = is_translated},
        {"DcL2TlbMiss", IN_REGISTER(op.data3, OP_DATA3_L2_TLB_MISS), .valid = is_translated},
    };
    static const struct bits refill = {"TlbRefillLat", IN_REGISTER(op.data3, OP_DATA3_TLB_REFILL_LAT),
                                       .valid = has_refill};
    struct seen cold = sample(check, (struct sampling){"check_cold_tlb", .label = "cold"});
    struct seen hot = sample(check, hot_loads);
    for (size_t i = 0; i < COUNT_OF(misses); i++) {
        expect_most(check, &cold, &misses[i], IS(1));
        expect_most(check, &hot, &misses[i], IS(0));
    }
    expect_most(check, &cold, &refill, BETWEEN(1, REFILL_CYCLES_MAX));
}

static bool has_requests(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return !op_hit_by_1293(cpu, &sample->op);
}

static void misses_are_open_together(struct check *check)
{
    static const struct bits requests = {"OpDcMissOpenMemReqs", IN_REGISTER(op.data3, OP_DATA3_OPEN_MEM_REQS),
                                         .valid = has_requests};
    struct seen cold = sample(check, cold_loads);
    struct seen hot = sample(check, hot_loads);
    check_figure(check, "open=%lu", median_of(check, &cold, &requests));
    expect_some(check, &cold, &requests, AT_LEAST(1));
    expect_most(check, &hot, &requests, IS(0));
}

/* It is not documented whether RmtSocket implies RmtNode or stands in for it. */
static uint64_t remote_flags(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return (sample->op.data2 & (OP_DATA2_RMT_NODE | bits_if(cpu_has(cpu, CAP_STRMST), OP_DATA2_RMT_SOCKET))) != 0;
}

/* A node on the same socket may be only an L3 that firmware presents as one, so the far loads cross sockets. */
static void far_memory_is_remote(struct check *check)
{
    const struct bits remote = {"RmtNode", .valid = remote_node.valid, .read = remote_flags};
    struct seen far = sample(check, (struct sampling){"check_cold", "far", .memory = &check->memory.other_socket});
    expect_most(check, &far, &remote, IS(1));
    figure_of(check, &far, &remote_node);
    struct seen near = sample(check, (struct sampling){"check_cold", .label = "near"});
    if (check->memory.own.region.node == check_board(check)->cpus[check->number].node) {
        expect_most(check, &near, &remote_node, IS(0));
    }
}

static const struct check_info checks[] = {
    {"mem.linear", "DC_LINAD is the address that the load or store used", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     .run = linear_address_is_right},
    {"mem.physical", "DC_PHYSAD is what the page table maps that address to, in each bit that the board's memory moves",
     KIND_RULE, FROM_REGISTERS, CAP_OP_SAM, .run = physical_address_is_right},
    {"mem.noaddress", "DcLinAddrValid and DcPhyAddrValid are clear in some records of a loop that makes no access",
     KIND_RULE, FROM_REGISTERS, CAP_OP_SAM, .run = no_access_has_no_address},
    {"mem.width", "OpMemWidth is the size of an access of 1 to 16 bytes", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     width_is_right, .since = GENERATION_ZEN1},
    {"mem.wide", "Whether stores of 32 and 64 bytes are reported whole", KIND_OBSERVATION, FROM_NOWHERE, CAP_OP_SAM,
     observe_wide_stores, .since = GENERATION_ZEN1},
    {"mem.misalign", "DcMisAcc is set for some loads across two lines, and clear for an aligned one", KIND_TREND,
     FROM_REGISTERS, CAP_OP_SAM, .run = split_load_is_misaligned},
    {"mem.locked", "DcLockedOp is set for a locked add, and clear for a plain one", KIND_TREND, FROM_REGISTERS,
     CAP_OP_SAM, .run = locked_op_is_flagged},
    {"mem.type", "DcWcMemAcc is set for WC memory, and neither it nor DcUcMemAcc for write-back memory", KIND_RULE,
     FROM_REGISTERS, CAP_OP_SAM, .run = type_follows_the_page},
    {"mem.pagesize", "The page size bits tell 4K, 2M and, where a gigabyte is free, 1G pages", KIND_TREND, FROM_LINUX,
     CAP_OP_SAM, page_size_is_told, .also_tests = CAP_DTLB_PGSIZE},
    {"mem.prefetch", "SwPf is set for a software prefetch, and clear for a load", KIND_TREND, FROM_LINUX, CAP_OP_SAM,
     prefetch_is_flagged, .since = GENERATION_STEAMROLLER},
    {"mem.miss", "A flushed line misses L1 and L2, and one in use does not", KIND_TREND, FROM_WORKLOAD, CAP_OP_SAM,
     flushed_line_misses, .company = WITH_QUIET_CORE},
    {"mem.source", "A flushed line comes from DRAM", KIND_TREND, FROM_WORKLOAD, CAP_OP_SAM,
     .run = flushed_line_is_from_dram},
    {"mem.l3", "Of scattered loads over 4 MiB, some come from L3", KIND_TREND, FROM_WORKLOAD, CAP_OP_SAM,
     some_lines_are_from_l3, .since = GENERATION_ZEN1, .company = WITH_QUIET_CCX},
    {"mem.mmio", "A load from a device's register is uncacheable, and its source is not memory", KIND_TREND, FROM_LINUX,
     CAP_OP_SAM, device_is_uncacheable, .company = WITH_QUIET_CCX},
    {"mem.latency",
     "A load from DRAM takes at least 100 cycles, no longer than its op, and twice as long as one from L2", KIND_TREND,
     FROM_LINUX, CAP_OP_SAM, latency_is_plausible, .company = WITH_QUIET_CCX},
    {"mem.tlb", "After INVLPG a load misses both TLBs and has a refill latency; otherwise it hits", KIND_TREND,
     FROM_WORKLOAD, CAP_OP_SAM, dropped_translation_misses, .spoiled_by = ERRATUM_718, .company = WITH_QUIET_CORE},
    {"mem.requests", "Some of eight loads that miss together show open memory requests, and a hit shows none",
     KIND_TREND, FROM_REGISTERS, CAP_OP_SAM, misses_are_open_together, .since = GENERATION_ZEN1,
     .company = WITH_QUIET_CORE},
    {"mem.rmtnode", "RmtNode (or RmtSocket) is set for DRAM of another socket; RmtNode is clear for the CPU's own node",
     KIND_TREND, FROM_LINUX, CAP_OP_SAM, .run = far_memory_is_remote},
};

const struct check_group mem_group = {"mem", "The addresses, kind and distance of loads and stores", checks,
                                      COUNT_OF(checks)};
