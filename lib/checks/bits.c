#include "lib/checks/bits.h"

static bool has_l2_miss(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return cpu_has_late_data3_fields(cpu) && !op_hit_by_1293(cpu, &sample->op);
}

/* What mem.miss holds against a load is not held against its source or latency again. */
static bool missed(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return op_has_latency(&sample->op) && !op_hit_by_1293(cpu, &sample->op);
}

static uint64_t read_source(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return op_data_source(cpu, sample->op.data2);
}

static bool has_node(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return op_source_valid(cpu, &sample->op) && cpu_has_remote_node(cpu);
}

static bool from_dram(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return op_from_dram(cpu, &sample->op);
}

static bool has_socket(const struct ibs_cpu *cpu, const struct sample *sample)
{
    return cpu_has(cpu, CAP_STRMST) && from_dram(cpu, sample);
}

const struct bits ld_op = {"LdOp", IN_REGISTER(op.data3, OP_DATA3_LD_OP)};
const struct bits st_op = {"StOp", IN_REGISTER(op.data3, OP_DATA3_ST_OP)};
const struct bits dc_miss = {"DcMiss", IN_REGISTER(op.data3, OP_DATA3_DC_MISS)};
const struct bits l2_miss = {"L2Miss", IN_REGISTER(op.data3, OP_DATA3_L2_MISS), .valid = has_l2_miss};
const struct bits uc_access = {"DcUcMemAcc", IN_REGISTER(op.data3, OP_DATA3_UC_MEM_ACC)};
const struct bits wc_access = {"DcWcMemAcc", IN_REGISTER(op.data3, OP_DATA3_WC_MEM_ACC)};
const struct bits streaming_flag = {"StrmSt", IN_REGISTER(op.data2, OP_DATA2_STRM_ST)};
const struct bits miss_latency = {"DcMissLat", IN_REGISTER(op.data3, OP_DATA3_DC_MISS_LAT), .valid = missed};
const struct bits data_source = {"DataSrc", .valid = missed, .read = read_source};
const struct bits remote_node = {"RmtNode", IN_REGISTER(op.data2, OP_DATA2_RMT_NODE), .valid = has_node};
const struct bits dram_remote_socket = {"RmtSocket", IN_REGISTER(op.data2, OP_DATA2_RMT_SOCKET), .valid = has_socket};
const struct bits dram_latency = {"DcMissLat", IN_REGISTER(op.data3, OP_DATA3_DC_MISS_LAT), .valid = from_dram};
