/* An op sample: its address, its timing and its branch. Fields that do not apply keep what they held. */
#include "tests/model/config/config.h"
#include "tests/model/ibs/ibs.h"

#define BRANCH_DETAILS (DATA_RETURN | DATA_TAKEN | DATA_MISPREDICTED)

#define RIP_INVALID_ODDS 8
#define MOST_WAIT_CYCLES 12
#define SLOW_OP_CYCLES   30
#define PIPELINE_CYCLES  6

static uint64_t describe_branch(const struct cpu *cpu, struct sample *sample)
{
    const struct retired *op = sample->op;
    if (!(op->instruction->traits & JUMPS))
        return sample->regs[OP_DATA] & BRANCH_DETAILS;
    sample->regs[BRANCH_TARGET] = op->taken || has_fault(cpu, untaken_branch_has_target) ? op->next_rip : 0;
    return DATA_BRANCH | (op->taken ? DATA_TAKEN : 0) | (op->mispredicted ? DATA_MISPREDICTED : 0) |
           (op->instruction->traits & RETURNS ? DATA_RETURN : 0);
}

static uint64_t describe_timing(const struct cpu *cpu, const struct sample *sample)
{
    uint64_t waiting = between(1, MOST_WAIT_CYCLES);
    uint64_t working =
        PIPELINE_CYCLES + sample->latency + (sample->op->instruction->traits & SLOW ? SLOW_OP_CYCLES : 0);
    return latency_field(cpu, waiting, DATA_COMPLETE_TO_RETIRE) |
           latency_field(cpu, working + waiting, DATA_TAG_TO_RETIRE);
}

static uint64_t describe_rip(const struct cpu *cpu, struct sample *sample)
{
    uint32_t caps = cpuid_ibs_caps(cpu);
    uint64_t fused_rip = cpu->ibs->units[UNIT_OP].fused_rip;
    if ((caps & CAP_RIP_INVALID) && has_fault(cpu, rip_invalid) && one_in(RIP_INVALID_ODDS)) {
        sample->regs[OP_RIP] = random_bits();
        sample->address_known = false;
        return DATA_RIP_INVALID;
    }
    bool fused = fused_rip && (caps & CAP_FUSED_BRANCH) && (sample->op->instruction->traits & CONDITIONAL);
    sample->regs[OP_RIP] = fused ? fused_rip : sample->op->rip;
    return fused ? DATA_FUSED : 0;
}

void op_describe(const struct cpu *cpu, struct sample *sample)
{
    if (has_fault(cpu, vary) && one_in(2))
        invent_memory_op(cpu, sample);
    else
        op_describe_memory(cpu, sample);
    uint64_t data = describe_timing(cpu, sample);
    data |= describe_rip(cpu, sample);
    data |= describe_branch(cpu, sample);
    if ((sample->op->instruction->traits & MICROCODED) && !(config.profile->traits & NO_ZEN_FIELDS))
        data |= DATA_MICROCODE;
    if (has_fault(cpu, reserved_bits_in_use))
        data |= random_bits() & DATA_FIRST_RESERVED;
    sample->regs[OP_DATA] = data;
    sample->regs[OP_DATA4] = 0;
}
