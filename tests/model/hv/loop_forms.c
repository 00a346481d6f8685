/* The ordinary instructions that lie between the emulated ones in a loop. */
#include "tests/model/core/opcodes.h"
#include "tests/model/hv/emulate.h"

#define RFLAGS_CF     BIT(0)
#define RFLAGS_ZF     BIT(6)
#define RFLAGS_STATUS UINT64_C(0x8D5) /* CF, PF, AF, ZF, SF and OF */

enum loop_opcode {
    ADD_REGISTER = 0x01,
    SUB_REGISTER = 0x29,
    JZ_SHORT = 0x74,
    JNZ_SHORT = 0x75,
    LEA = 0x8D,
    JZ_NEAR = MAP_0F + 0x84,
    JNZ_NEAR = MAP_0F + 0x85,
};

/* The real instruction gives the flags. */
static bool add_or_subtract(struct cpu *cpu, int to, uint64_t amount, bool subtract, uint64_t changed_flags)
{
    uint64_t flags;
    if (subtract)
        __asm__("sub %2, %0; pushf; pop %1" : "+r"(cpu->gprs[to]), "=r"(flags) : "r"(amount) : "cc");
    else
        __asm__("add %2, %0; pushf; pop %1" : "+r"(cpu->gprs[to]), "=r"(flags) : "r"(amount) : "cc");
    cpu->vmcb.rflags = (cpu->vmcb.rflags & ~changed_flags) | (flags & changed_flags);
    return true;
}

static bool add_register(struct machine_state *state, const struct instruction *instruction)
{
    return add_or_subtract(state->cpu, instruction->rm, state->cpu->gprs[instruction->reg],
                           instruction->opcode == SUB_REGISTER, RFLAGS_STATUS);
}

static bool add_immediate(struct machine_state *state, const struct instruction *instruction)
{
    return add_or_subtract(state->cpu, instruction->rm, (uint64_t)instruction->immediate,
                           instruction->reg == OPERATION_SUB, RFLAGS_STATUS);
}

static bool increment(struct machine_state *state, const struct instruction *instruction)
{
    return add_or_subtract(state->cpu, instruction->rm, 1, instruction->reg == OPERATION_DEC,
                           RFLAGS_STATUS & ~RFLAGS_CF);
}

static bool load_address(struct machine_state *state, const struct instruction *instruction)
{
    struct cpu *cpu = state->cpu;
    cpu->gprs[instruction->reg] = decode_address(instruction, cpu->vmcb.rip - instruction->length, cpu->gprs);
    return true;
}

/* The low bit of the opcode negates the condition. */
static bool branch_on_zero(struct machine_state *state, const struct instruction *instruction)
{
    bool zero = state->cpu->vmcb.rflags & RFLAGS_ZF, negated = instruction->opcode & 1;
    if (zero != negated)
        state->cpu->vmcb.rip += (uint64_t)instruction->immediate;
    return true;
}

form *form_of_loop(const struct instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    if (instruction->vex || instruction->prefix != PREFIX_NONE || (instruction->traits & LOCKED))
        return NULL;
    if (opcode == JZ_SHORT || opcode == JNZ_SHORT || opcode == JZ_NEAR || opcode == JNZ_NEAR)
        return branch_on_zero;
    if (!instruction->wide)
        return NULL;
    if (instruction->rm == NO_REGISTER)
        return opcode == LEA ? load_address : NULL;
    if (opcode == ADD_REGISTER || opcode == SUB_REGISTER)
        return add_register;
    if (opcode == GROUP_INC)
        return instruction->reg <= OPERATION_DEC ? increment : NULL;
    bool adds = instruction->reg == OPERATION_ADD || instruction->reg == OPERATION_SUB;
    return adds && opcode > GROUP_ALU_FIRST && opcode <= GROUP_ALU_LAST ? add_immediate : NULL;
}
