#include "lib/check/terms.h"

#define ACCESS_OP (OP_DATA3_LD_OP | OP_DATA3_ST_OP)

bool record_at(const struct record *record, uint32_t flags)
{
    return record->site && (record->site->flags & flags) == flags;
}

bool record_in_kernel(const struct record *record)
{
    return kernel_holds(record->from->job.kernel, record->address);
}

uint64_t record_slot(const struct record *record)
{
    uint64_t slot = 0;
    for (const struct insn *site = record->from->job.kernel->insns; site < record->site; site++) {
        slot += (site->flags & INSN_MARKED) && site->width_bytes;
    }
    return slot;
}

static bool is_any(const struct record *record)
{
    (void)record;
    return true;
}

static bool is_marked(const struct record *record)
{
    return record_at(record, INSN_MARKED);
}

static bool is_marked_access(const struct record *record)
{
    return is_marked(record) && (record->sample->op.data3 & ACCESS_OP);
}

static bool is_marked_store(const struct record *record)
{
    return record_at(record, INSN_MARKED | INSN_STORE) && (record->sample->op.data3 & OP_DATA3_ST_OP);
}

static bool has_linear_address(const struct record *record)
{
    return is_marked_access(record) && record->site->width_bytes &&
           (record->sample->op.data3 & OP_DATA3_LIN_ADDR_VALID);
}

static bool is_translated(const struct record *record)
{
    return has_linear_address(record) && (record->sample->op.data3 & OP_DATA3_PHY_ADDR_VALID);
}

static bool is_marked_branch(const struct record *record)
{
    return record_at(record, INSN_MARKED | INSN_BRANCH) && (record->sample->op.data & OP_DATA_BRN_RET);
}

const struct selector all_records = {"records", is_any};
const struct selector kernel_records = {"records inside the loop", record_in_kernel};
const struct selector marked_ops = {"records of the instruction", is_marked};
const struct selector marked_accesses = {"records of the instruction with LdOp or StOp", is_marked_access};
const struct selector marked_stores = {"records of the store with StOp", is_marked_store};
const struct selector marked_translations = {"records of the access with both addresses valid", is_translated};
const struct selector marked_branches = {"records of the branch with BrnRet", is_marked_branch};

static bool has_l2_miss(const struct record *record)
{
    return cpu_has_late_data3_fields(&record->from->ibs) && !op_hit_by_1293(&record->from->ibs, &record->sample->op);
}

static bool starts_instruction(const struct record *record)
{
    return record->site;
}

static bool has_streaming_flag(const struct record *record)
{
    return cpu_has(&record->from->ibs, CAP_STRMST);
}

static bool missed_l1(const struct record *record)
{
    return record->sample->op.data3 & OP_DATA3_DC_MISS;
}

const struct field at_instruction = {"RIP is the start of an instruction", .statement = starts_instruction,
                                     .valid = record_in_kernel};
const struct field streaming_flag = {"StrmSt", REGISTER_BITS(op.data2, OP_DATA2_STRM_ST), .valid = has_streaming_flag};
const struct field miss_latency = {"DcMissLat", REGISTER_BITS(op.data3, OP_DATA3_DC_MISS_LAT), .valid = missed_l1};
const struct field in_kernel = {"the address lies in the loop", .statement = record_in_kernel};
const struct field ld_op = {"LdOp", REGISTER_BITS(op.data3, OP_DATA3_LD_OP)};
const struct field st_op = {"StOp", REGISTER_BITS(op.data3, OP_DATA3_ST_OP)};
const struct field brn_ret = {"BrnRet", REGISTER_BITS(op.data, OP_DATA_BRN_RET)};
const struct field dc_miss = {"DcMiss", REGISTER_BITS(op.data3, OP_DATA3_DC_MISS)};
const struct field wc_access = {"DcWcMemAcc", REGISTER_BITS(op.data3, OP_DATA3_WC_MEM_ACC)};
const struct field l2_miss = {"L2Miss", REGISTER_BITS(op.data3, OP_DATA3_L2_MISS), .valid = has_l2_miss};

static uint64_t site_loads(const struct record *record)
{
    return record_at(record, INSN_LOAD);
}

static uint64_t site_stores(const struct record *record)
{
    return record_at(record, INSN_STORE);
}

static uint64_t site_branches(const struct record *record)
{
    return record_at(record, INSN_BRANCH);
}

const struct field own_ld_op = {"LdOp", REGISTER_BITS(op.data3, OP_DATA3_LD_OP), .right = site_loads,
                                .valid = is_marked};
const struct field own_st_op = {"StOp", REGISTER_BITS(op.data3, OP_DATA3_ST_OP), .right = site_stores,
                                .valid = is_marked};
const struct field own_brn_ret = {"BrnRet", REGISTER_BITS(op.data, OP_DATA_BRN_RET), .right = site_branches,
                                  .valid = is_marked};

/* SLOT in arch/kernels/check.inc. */
static uint64_t slot_offset(const struct record *record)
{
    return record_slot(record) * (CACHE_LINE_BYTES + (uint64_t)record->site->width_bytes);
}

static uint64_t slot_linear_address(const struct record *record)
{
    return (uintptr_t)record->from->job.base + slot_offset(record);
}

static uint64_t slot_physical_address(const struct record *record)
{
    return (record->from->physical + slot_offset(record)) & record->from->physical_bits;
}

static uint64_t physical_address(const struct record *record)
{
    return record->sample->op.phys_addr & record->from->physical_bits;
}

/* A part may hide physical addresses, which then read 0. */
static bool has_physical_address(const struct record *record)
{
    return is_translated(record) && record->sample->op.phys_addr;
}

static bool has_target(const struct record *record)
{
    const struct ibs_cpu *cpu = &record->from->ibs;
    return cpu_has(cpu, CAP_BRN_TRGT) && !cpu_has_erratum(cpu, ERRATUM_717) && is_marked_branch(record) &&
           record->sample->op.br_target;
}

static uint64_t site_target(const struct record *record)
{
    return record->address - record->site->offset + record->site->target;
}

const struct field own_linear_address = {"DC_LINAD", REGISTER_BITS(op.lin_addr, UINT64_MAX),
                                         .right = slot_linear_address, .valid = has_linear_address};
const struct field own_physical_address = {"DC_PHYSAD", .read = physical_address, .right = slot_physical_address,
                                           .valid = has_physical_address};
const struct field own_target = {"BR_TARGET", REGISTER_BITS(op.br_target, UINT64_MAX), .right = site_target,
                                 .valid = has_target};
