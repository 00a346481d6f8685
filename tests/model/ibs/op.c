/* An op sample: its address, its timing and its branch. Fields that do not apply keep what they held. */
#include "tests/model/config/config.h"
#include "tests/model/ibs/ibs.h"

#define BRANCH_DETAILS (DATA_RETURN | DATA_TAKEN | DATA_MISPREDICTED)

#define RIP_INVALID_ODDS 8
#define MOST_WAIT_CYCLES 12
#define OPS_AHEAD        8U /* that an op may wait for, before it retires */
#define SLOW_OP_CYCLES   30
#define PIPELINE_CYCLES  6

static uint64_t describe_branch(struct sample *sample)
{
    const struct retired *op = &sample->op;
    if (!sample->part.branches) {
        leave_junk_in(sample, BRANCH_TARGET, UINT64_MAX);
        return sample->regs[OP_DATA] & BRANCH_DETAILS;
    }
    sample->regs[BRANCH_TARGET] = op->next_rip;
    return DATA_BRANCH | (op->taken ? DATA_TAKEN : 0) | (op->mispredicted ? DATA_MISPREDICTED : 0) |
           (op->instruction->traits & RETURNS ? DATA_RETURN : 0);
}

static uint64_t describe_timing(const struct cpu *cpu, const struct sample *sample)
{
    uint64_t waiting = between(1, MOST_WAIT_CYCLES + OPS_AHEAD * history_pace(cpu)->cycles / COUNT_SCALE);
    uint64_t working = PIPELINE_CYCLES + sample->latency + (sample->instruction.traits & SLOW ? SLOW_OP_CYCLES : 0);
    return latency_field(cpu, waiting, DATA_COMPLETE_TO_RETIRE) |
           latency_field(cpu, working + waiting, DATA_TAG_TO_RETIRE);
}

static uint64_t describe_rip(const struct cpu *cpu, struct sample *sample)
{
    uint32_t caps = cpuid_ibs_caps(cpu);
    if ((caps & CAP_RIP_INVALID) && has_fault(cpu, rip_invalid) && one_in(RIP_INVALID_ODDS)) {
        sample->regs[OP_RIP] = random_bits();
        sample->address_known = false;
        return DATA_RIP_INVALID;
    }
    sample->regs[OP_RIP] = sample->op.rip;
    return bits_if(sample->fused, DATA_FUSED);
}

void op_describe(const struct cpu *cpu, struct sample *sample)
{
    if (has_fault(cpu, vary) && one_in(2))
        invent_memory_op(cpu, sample);
    else
        op_describe_memory(cpu, sample);
    uint64_t data = describe_timing(cpu, sample);
    data |= describe_rip(cpu, sample);
    data |= describe_branch(sample);
    if (sample->microcoded && !(config.profile->traits & NO_ZEN_FIELDS))
        data |= DATA_MICROCODE;
    if (has_fault(cpu, reserved_bits_in_use))
        data |= random_bits() & DATA_FIRST_RESERVED;
    sample->regs[OP_DATA] = data;
    sample->regs[OP_DATA4] = 0;
}
