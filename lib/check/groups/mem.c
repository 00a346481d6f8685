/* What a record says of a load or store: its addresses, its kind, and how far away the data was. */
#include "lib/check/judge.h"
#include "lib/check/table.h"
#include "lib/check/terms.h"
#include "lib/check/trial.h"

/* Well under the latency of any DRAM, at any core clock. */
#define DRAM_CYCLES_MIN 40U

/* Past every L1 and within every L2; past every Zen's L2 and within its L3. */
#define L2_FOOTPRINT (256 * KIB)
#define L3_FOOTPRINT (4 * MIB)

/* A device answers slowly. */
#define DEVICE_PERIOD 256U

static bool has_late_fields(const struct record *record)
{
    return cpu_has_late_data3_fields(&record->from->ibs);
}

static bool has_address(const struct record *record)
{
    return own_linear_address.valid(record);
}

static uint64_t width_bytes(const struct record *record)
{
    return BIT(field_get(record->sample->op.data3, OP_DATA3_MEM_WIDTH)) / 2;
}

static uint64_t site_width(const struct record *record)
{
    return record->site->width_bytes;
}

static bool has_width(const struct record *record)
{
    return marked_accesses.test(record) && width_bytes(record);
}

/* From Zen 4 on the TLB fields hold junk without a physical address. */
static bool has_tlb_status(const struct record *record)
{
    return marked_translations.test(record);
}

/* Without dtlb_pgsize the two bits say in which page the L1 TLB hit, and read as the same code. */
static bool has_page_size(const struct record *record)
{
    return cpu_has(&record->from->ibs, CAP_DTLB_PGSIZE) || !(record->sample->op.data3 & OP_DATA3_L1_TLB_MISS);
}

static bool has_refill(const struct record *record)
{
    return has_late_fields(record) && has_tlb_status(record);
}

static bool refill_took_time(const struct record *record)
{
    return record->sample->op.data3 & OP_DATA3_TLB_REFILL_LAT;
}

/* What mem.miss holds against a load is not held against its source or latency again. */
static bool missed(const struct record *record)
{
    return op_has_latency(&record->sample->op) && !op_hit_by_1293(&record->from->ibs, &record->sample->op);
}

static bool has_source(const struct record *record)
{
    return op_source_valid(&record->from->ibs, &record->sample->op);
}

static uint64_t data_source(const struct record *record)
{
    return op_data_source(&record->from->ibs, record->sample->op.data2);
}

/* Families 14h and 16h have no RmtNode. */
static bool has_node(const struct record *record)
{
    enum generation generation = record->from->ibs.generation;
    return has_source(record) && generation != GENERATION_BOBCAT && generation != GENERATION_JAGUAR;
}

/* It is not documented whether RmtSocket implies RmtNode or stands in for it. */
static uint64_t remote_flags(const struct record *record)
{
    uint64_t socket = cpu_has(&record->from->ibs, CAP_STRMST) ? OP_DATA2_RMT_SOCKET : 0;
    return (record->sample->op.data2 & (OP_DATA2_RMT_NODE | socket)) != 0;
}

static bool came_from_l3(const struct record *record)
{
    return data_source(record) ==
           (cpu_has(&record->from->ibs, CAP_ZEN4) ? SOURCE_EXT_LOCAL_CCX : SOURCE_OLD_LOCAL_CACHE);
}

static bool came_from_device(const struct record *record)
{
    return data_source(record) == SOURCE_IO || data_source(record) == SOURCE_NONE;
}

static bool latency_is_plausible(const struct record *record)
{
    uint64_t cycles = field_get(record->sample->op.data3, OP_DATA3_DC_MISS_LAT);
    return cycles >= DRAM_CYCLES_MIN && cycles <= field_get(record->sample->op.data, OP_DATA_TAG_TO_RET);
}

static const struct selector addressed = {"records of the access with DcLinAddrValid", has_address};
static const struct selector with_width = {"records of the access with an OpMemWidth", has_width};

static const struct field width = {"OpMemWidth", .read = width_bytes, .right = site_width};
static const struct field misaligned = {"DcMisAcc", REGISTER_BITS(op.data3, OP_DATA3_MIS_ACC)};
static const struct field locked = {"DcLockedOp", REGISTER_BITS(op.data3, OP_DATA3_LOCKED_OP)};
static const struct field uncached = {"DcUcMemAcc", REGISTER_BITS(op.data3, OP_DATA3_UC_MEM_ACC)};
static const struct field page_size = {"DcPageSize", REGISTER_BITS(op.data3, OP_DATA3_PAGE_SIZE),
                                       .valid = has_page_size};
static const struct field prefetch = {"SwPf", REGISTER_BITS(op.data3, OP_DATA3_SW_PF)};
static const struct field l1_tlb_miss = {"DcL1TlbMiss", REGISTER_BITS(op.data3, OP_DATA3_L1_TLB_MISS),
                                         .valid = has_tlb_status};
static const struct field l2_tlb_miss = {"DcL2TlbMiss", REGISTER_BITS(op.data3, OP_DATA3_L2_TLB_MISS),
                                         .valid = has_tlb_status};
static const struct field refill = {"TlbRefillLat is above 0", .statement = refill_took_time, .valid = has_refill};
static const struct field source = {"DataSrc", .read = data_source, .valid = missed};
static const struct field latency = {"DcMissLat is from 40 up to TagToRetCtr", .statement = latency_is_plausible,
                                     .valid = missed};
static const struct field remote_node = {"RmtNode", REGISTER_BITS(op.data2, OP_DATA2_RMT_NODE), .valid = has_node};
static const struct field remote = {"RmtNode", .read = remote_flags, .valid = has_node};
static const struct field in_l3 = {"DataSrc is this core's L3", .statement = came_from_l3, .valid = has_source};
static const struct field device = {"DataSrc is MMIO, or not given", .statement = came_from_device};

static void judge_latency(const struct evidence *trial, size_t count, struct finding *finding)
{
    static const struct bounds far_shorter = {0, 50};
    judge_expectations(trial, count, finding);
    for (size_t i = 0; i < count; i++) {
        finding_figure(finding, "%s_cycles=%lu", trial[i].trial->label, evidence_median(&trial[i], &miss_latency));
    }
    judge_ratio(evidence_median(&trial[0], &miss_latency), evidence_median(&trial[1], &miss_latency), far_shorter,
                "the median DcMissLat from L2, against that from DRAM", finding);
}

/* The version register can be read as often as one likes. */
static void check_device(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    struct ibs_route route;
    struct outcome outcome = {0};
    if (cpu->route(&route, &outcome) && route.mode != APIC_XAPIC) {
        finding_skipped(finding, "needs xAPIC mode");
        return;
    }
    trial->job.base = (uint8_t *)(route.apic_base + APIC_VERSION);
    trial->job.iterations = DEVICE_PERIOD / trial->job.kernel->ops_per_iteration;
    if (outcome.verdict == VERDICT_PASS && trial_sample(cpu, trial, trial_budget(trial, NULL), 0, &outcome)) {
        judge_expectations(trial, 1, finding);
    }
    finding_take_outcome(finding, &outcome);
}

/* Some cores split a wide access in halves. */
static void observe_widths(const struct evidence *trials, size_t count, struct finding *finding)
{
    for (const struct evidence *trial = trials; trial < trials + count; trial++) {
        struct tally tally = evidence_tally(trial, &(struct expectation)RIGHT(width));
        if (!trial->left_out) {
            finding_figure(finding, "whole_%s=%zu/%zu", trial->trial->label, tally.judged - tally.broken, tally.judged);
        }
    }
}

#define ACCESSES(name, ...)   TRIAL(.kernel = (name), .chosen = &marked_accesses, __VA_ARGS__)
#define TRANSLATED(name, ...) TRIAL(.kernel = (name), .chosen = &marked_translations, __VA_ARGS__)

static const struct check checks[] = {
    {"mem.linear", "DC_LINAD is the address that the load or store used", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     TRIALS({.kernel = "check_loads", .pages = PAGES_4K, .chosen = &addressed, .expect = {RIGHT(own_linear_address)}},
            {.kernel = "check_stores", .chosen = &addressed, .expect = {RIGHT(own_linear_address)}})},
    {"mem.physical", "DC_PHYSAD is what the page table maps that address to", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     TRIALS(TRANSLATED("check_loads", .pages = PAGES_4K, .expect = {RIGHT(own_physical_address)}),
            TRANSLATED("check_stores", .pages = PAGES_2M, .expect = {RIGHT(own_physical_address)}))},
    {"mem.width", "OpMemWidth is the size of an access of 1 to 16 bytes", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     GENERATION_ZEN1,
     TRIALS({.kernel = "check_widths", .chosen = &with_width, .wanted = 40, .expect = {RIGHT(width)}})},
    {"mem.wide", "Whether stores of 32 and 64 bytes are reported whole", KIND_OBSERVATION, FROM_NOWHERE, CAP_OP_SAM,
     GENERATION_ZEN1,
     TRIALS(ACCESSES("check_stores_32", .label = "32", .wanted = 8, .periods = 64, .optional = true),
            ACCESSES("check_stores_64", .label = "64", .wanted = 8, .periods = 64, .optional = true)),
     .judge = observe_widths},
    {"mem.misalign", "DcMisAcc is set for a load across two lines, and clear for an aligned one", KIND_RULE,
     FROM_REGISTERS, CAP_OP_SAM,
     TRIALS(ACCESSES("check_split_loads", .expect = {EVERY(misaligned, 1)}),
            ACCESSES("check_loads", .expect = {EVERY(misaligned, 0)}))},
    {"mem.locked", "DcLockedOp is set for a locked add, and clear for a plain one", KIND_TREND, FROM_REGISTERS,
     CAP_OP_SAM,
     TRIALS(ACCESSES("check_locked_adds", .label = "locked", .expect = {SOME(locked, 1)}),
            ACCESSES("check_memory_adds", .label = "plain", .expect = {EVERY(locked, 0)}))},
    {"mem.type", "DcUcMemAcc and DcWcMemAcc follow the page's memory type", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     TRIALS(TRANSLATED("check_loads", .pages = PAGES_4K, .memory = MEMORY_UC, .wanted = 12,
                       .expect = {EVERY(uncached, 1)}),
            TRANSLATED("check_loads", .pages = PAGES_4K, .memory = MEMORY_WC, .wanted = 12,
                       .expect = {EVERY(wc_access, 1)}),
            TRANSLATED("check_loads", .pages = PAGES_4K, .wanted = 12,
                       .expect = {EVERY(uncached, 0), EVERY(wc_access, 0)}))},
    {"mem.pagesize", "The page size bits tell 4K, 2M and, where a gigabyte is free, 1G pages", KIND_TREND, FROM_LINUX,
     CAP_OP_SAM,
     TRIALS(TRANSLATED("check_loads", .pages = PAGES_4K, .wanted = 12, .expect = {MOST(page_size, PAGE_CODE_4K)}),
            TRANSLATED("check_loads", .pages = PAGES_2M, .wanted = 12, .expect = {MOST(page_size, PAGE_CODE_2M)}),
            TRANSLATED("check_loads", .pages = PAGES_1G, .wanted = 12, .expect = {MOST(page_size, PAGE_CODE_1G)},
                       .optional = true))},
    {"mem.prefetch", "SwPf is set for a software prefetch, and clear for a load", KIND_TREND, FROM_LINUX, CAP_OP_SAM,
     GENERATION_STEAMROLLER,
     TRIALS({.kernel = "check_prefetches", .label = "prefetch", .expect = {SOME(prefetch, 1)}},
            ACCESSES("check_loads", .label = "load", .expect = {EVERY(prefetch, 0)}))},
    {"mem.miss", "A flushed line misses L1 and L2, and one in use does not", KIND_TREND, FROM_WORKLOAD, CAP_OP_SAM,
     TRIALS(ACCESSES("check_cold", .label = "cold", .expect = {MOST(dc_miss, 1), MOST(l2_miss, 1)}),
            ACCESSES("check_loads", .label = "hot", .expect = {MOST(dc_miss, 0), MOST(l2_miss, 0)}))},
    {"mem.source", "A flushed line comes from DRAM", KIND_TREND, FROM_WORKLOAD, CAP_OP_SAM,
     TRIALS(ACCESSES("check_cold", .expect = {MOST(source, SOURCE_DRAM)}))},
    {"mem.l3", "Of scattered loads over 4 MiB, some come from L3", KIND_TREND, FROM_WORKLOAD, CAP_OP_SAM,
     GENERATION_ZEN1,
     TRIALS(ACCESSES("check_scattered", .pages = PAGES_2M, .footprint = L3_FOOTPRINT, .wanted = 12,
                     .expect = {SOME(in_l3, 1)}))},
    {"mem.mmio", "A load from the APIC is uncacheable, and its source is not memory", KIND_TREND, FROM_LINUX,
     CAP_OP_SAM,
     TRIALS(ACCESSES("check_one_register", .event.period = DEVICE_PERIOD, .wanted = 3,
                     .expect = {MOST(uncached, 1), MOST(device, 1)})),
     .procedure = check_device},
    {"mem.latency",
     "A load from DRAM takes at least 40 cycles, no longer than its op, and twice as long as one from L2", KIND_TREND,
     FROM_LINUX, CAP_OP_SAM,
     TRIALS(ACCESSES("check_scattered", .label = "l2", .pages = PAGES_2M, .footprint = L2_FOOTPRINT, .wanted = 12),
            ACCESSES("check_cold", .label = "dram", .wanted = 12, .expect = {MOST(latency, 1)})),
     .judge = judge_latency},
    {"mem.tlb", "After INVLPG a load misses both TLBs and has a refill latency; otherwise it hits", KIND_TREND,
     FROM_WORKLOAD, CAP_OP_SAM, .spoiled_by = ERRATUM_718,
     TRIALS(ACCESSES("check_cold_tlb", .label = "cold", .pages = PAGES_4K,
                     .expect = {MOST(l1_tlb_miss, 1), MOST(l2_tlb_miss, 1), MOST(refill, 1)}),
            ACCESSES("check_loads", .label = "hot", .pages = PAGES_4K,
                     .expect = {MOST(l1_tlb_miss, 0), MOST(l2_tlb_miss, 0)}))},
    /* A node on the same socket may be only an L3 that firmware presents as one, so the far trial crosses sockets. */
    {"mem.rmtnode", "RmtNode (or RmtSocket) is set for DRAM of another socket; RmtNode is clear for the CPU's own node",
     KIND_TREND, FROM_LINUX, CAP_OP_SAM,
     TRIALS(ACCESSES("check_cold", .label = "far", .placement = PLACE_OTHER_SOCKET, .expect = {MOST(remote, 1)}),
            ACCESSES("check_cold", .label = "near", .placement = PLACE_LOCAL, .expect = {MOST(remote_node, 0)}))},
};

const struct check_group mem_group = {"mem", "The addresses, kind and distance of loads and stores", checks,
                                      COUNT_OF(checks)};
