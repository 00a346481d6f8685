/* The memory half of an op sample: OP_DATA2, OP_DATA3 and the data addresses. */
#include "tests/model/config/config.h"
#include "tests/model/ibs/ibs.h"

#define ABOUT_THE_OP (DATA3_LOAD | DATA3_STORE | DATA3_LINEAR_VALID | DATA3_PHYSICAL_VALID | DATA3_PREFETCH)

#define HALF_VECTOR_BYTES  16
#define MOST_OPEN_REQUESTS 12
#define SHARED_MISS_ODDS   16
#define UNTRANSLATED_ODDS  8

struct access {
    bool load, store, prefetch;
    unsigned width_bytes;
    enum memory_type type;
    enum level level;
    enum distance distance;
};

static bool is_streaming(const struct cpu *cpu, const struct instruction *instruction, const struct access *access)
{
    if (!access->store || (access->type == TYPE_UC && has_fault(cpu, uc_store_not_streaming)))
        return false;
    switch (instruction->streaming) {
    case NOT_STREAMING:
        return ((instruction->traits & REPEATED) && has_fault(cpu, rep_store_is_streaming)) ||
               (access->type == TYPE_WC && has_fault(cpu, wc_store_is_streaming));
    case MASKMOV:
        return !has_fault(cpu, maskmov_not_streaming);
    case MOVNTSS:
    case MOVNTSD:
        return !has_fault(cpu, movnt_scalar_not_streaming);
    default:
        return true;
    }
}

static struct access classify(const struct cpu *cpu, const struct retired *op)
{
    unsigned traits = op->instruction->traits;
    struct access access = {
        .load = traits & (LOADS | PREFETCHES),
        .store = traits & STORES,
        .prefetch = traits & PREFETCHES,
        .width_bytes = op->instruction->width_bytes,
        .type = memory_type(&op->mapping),
        .level = op->data.cache,
        .distance = memory_distance(cpu, op->mapping.physical),
    };
    if (access.load && access.store && has_fault(cpu, update_is_two_ops)) {
        access.load = one_in(2);
        access.store = !access.load;
    }
    if (access.width_bytes > HALF_VECTOR_BYTES && has_fault(cpu, wide_access_is_split))
        access.width_bytes /= 2;
    if (op->instruction->streaming)
        access.level = has_fault(cpu, streaming_store_misses) ? LEVEL_MEMORY : LEVEL_L1;
    else if (access.type == TYPE_UC || access.type == TYPE_WC)
        access.level = LEVEL_MEMORY;
    return access;
}

static uint64_t describe_kind(const struct cpu *cpu, const struct retired *op, const struct access *access)
{
    uint64_t boundary = has_fault(cpu, any_misalignment_counts) ? access->width_bytes : CACHE_LINE_BYTES;
    bool combines = access->type == TYPE_WC ||
                    (access->type != TYPE_UC && op->instruction->streaming && has_fault(cpu, streaming_store_shows_wc));
    return (access->load ? DATA3_LOAD : 0) | (access->store ? DATA3_STORE : 0) |
           (access->prefetch ? DATA3_PREFETCH : 0) | (op->instruction->traits & LOCKED ? DATA3_LOCKED : 0) |
           (access->type == TYPE_UC ? DATA3_UC : 0) | (combines ? DATA3_WC : 0) |
           (op->address % boundary + access->width_bytes > boundary ? DATA3_MISALIGNED : 0) |
           field_make((uint64_t)__builtin_ffs((int)access->width_bytes), DATA3_WIDTH);
}

static uint64_t describe_tlb(const struct cpu *cpu, const struct retired *op)
{
    static const uint64_t l2_hit[] = {[PAGE_4K] = 0, [PAGE_2M] = DATA3_L2_TLB_HIT_2M, [PAGE_1G] = DATA3_L2_TLB_HIT_1G};
    enum level tlb = op->data.tlb;
    uint64_t bits = (tlb > LEVEL_L1 ? DATA3_L1_TLB_MISS : 0) | (tlb > LEVEL_L2 ? DATA3_L2_TLB_MISS : 0) |
                    field_make(invent_refill_cycles(tlb), DATA3_REFILL_LATENCY);
    if (tlb == LEVEL_L1 || (cpuid_ibs_caps(cpu) & CAP_PAGE_SIZE))
        return bits | field_make(op->mapping.page_size, DATA3_PAGE_SIZE);
    return bits | (tlb == LEVEL_L2 ? l2_hit[op->mapping.page_size] : 0);
}

static uint64_t describe_addresses(const struct cpu *cpu, struct sample *sample)
{
    const struct retired *op = sample->op;
    sample->regs[DC_LINEAR] = op->address;
    if (!op->mapping.present || (has_fault(cpu, physical_address_missing) && one_in(UNTRANSLATED_ODDS)))
        return DATA3_LINEAR_VALID | (cpuid_ibs_caps(cpu) & CAP_ZEN4 ? random_bits() & DATA3_REFILL_LATENCY : 0);
    sample->regs[DC_PHYSICAL] = physical_as_reported(cpu, op->mapping.physical);
    return DATA3_LINEAR_VALID | DATA3_PHYSICAL_VALID | describe_tlb(cpu, op);
}

static uint64_t describe_miss(const struct cpu *cpu, struct sample *sample, const struct access *access)
{
    if (access->level == LEVEL_L1)
        return 0;
    bool is_demand_load = access->load && !access->prefetch;
    if (is_demand_load)
        sample->latency = invent_miss_cycles(cpu, access->level, access->distance);
    sample->l3_miss = access->level == LEVEL_MEMORY && (is_demand_load || !has_fault(cpu, only_loads_miss_l3)) &&
                      (access->type != TYPE_UC || has_fault(cpu, uc_access_misses_l3));
    return DATA3_MISS | (access->level > LEVEL_L2 ? DATA3_L2_MISS : 0) |
           (one_in(SHARED_MISS_ODDS) ? DATA3_NO_MISS_BUFFER : 0) |
           field_make(between(1, MOST_OPEN_REQUESTS), DATA3_OPEN_REQUESTS) |
           latency_field(cpu, sample->latency, DATA3_MISS_LATENCY);
}

static uint64_t describe_source(const struct cpu *cpu, const struct retired *op, const struct access *access)
{
    uint32_t caps = cpuid_ibs_caps(cpu);
    if (memory_is_device(op->mapping.physical))
        return SOURCE_DEVICE;
    if (access->level == LEVEL_L3)
        return caps & CAP_ZEN4 ? SOURCE_L3 : SOURCE_NODE_CACHE;
    bool socket = access->distance == OTHER_SOCKET && (caps & CAP_STREAMING);
    bool node = access->distance != LOCAL && !(config.profile->traits & NO_REMOTE_NODE) &&
                !(socket && has_fault(cpu, rmtsocket_without_rmtnode));
    return SOURCE_DRAM | (node ? DATA2_REMOTE_NODE : 0) | (socket ? DATA2_REMOTE_SOCKET : 0);
}

static void describe_access(const struct cpu *cpu, struct sample *sample)
{
    const struct retired *op = sample->op;
    struct access access = classify(cpu, op);
    uint64_t data3 = describe_kind(cpu, op, &access);
    data3 |= describe_addresses(cpu, sample);
    data3 |= describe_miss(cpu, sample, &access);
    sample->regs[OP_DATA3] = data3 & ~(config.profile->traits & NO_LATE_FIELDS ? DATA3_LATE_FIELDS : 0);
    sample->streaming = is_streaming(cpu, op->instruction, &access);

    bool has_source = (access.load && !access.prefetch) || has_fault(cpu, stores_have_source);
    if (has_source && access.level > LEVEL_L2)
        sample->regs[OP_DATA2] = (sample->regs[OP_DATA2] & DATA2_STREAMING) | describe_source(cpu, op, &access);
}

void op_describe_memory(const struct cpu *cpu, struct sample *sample)
{
    if (sample->op->instruction->traits & (LOADS | STORES | PREFETCHES))
        describe_access(cpu, sample);
    else
        sample->regs[OP_DATA3] &= ~ABOUT_THE_OP;

    if ((sample->regs[OP_DATA3] & DATA3_STORE) || !has_fault(cpu, strmst_left_over))
        sample->regs[OP_DATA2] &= ~DATA2_STREAMING;
    if (sample->streaming && (cpuid_ibs_caps(cpu) & CAP_STREAMING))
        sample->regs[OP_DATA2] |= DATA2_STREAMING;
}
