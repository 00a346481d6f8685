#include "lib/board/isa.h"
#include "tests/sim/x86/rows.h"

#define REX      0x40U
#define REX_B    BIT(0)
#define REX_X    BIT(1)
#define REX_R    BIT(2)
#define REX_W    BIT(3)
#define REX_BITS BITS(3, 0)

#define ESCAPE       0x0F
#define ESCAPE_38    0x38
#define ESCAPE_3A    0x3A
#define OPERAND_SIZE 0x66
#define ADDRESS_SIZE 0x67
#define LOCK         0xF0
#define REPNE        0xF2
#define REP          0xF3
#define FLAT_SEGMENT 0x26 /* ES, CS, SS and DS, which differ in SEGMENT_BITS */
#define SEGMENT_BITS BITS(4, 3)
#define VEX_3        0xC4
#define VEX_2        0xC5
#define EVEX_4       0x62

#define VEX_NOT_RXB    BITS(7, 5)
#define VEX_MAP        BITS(1, 0)
#define VEX_W          BIT(7)
#define VEX_NOT_OTHER  BITS(6, 3)
#define VEX_LENGTH     BIT(2)
#define VEX_PREFIX     BITS(1, 0)
#define EVEX_NOT_R4    BIT(4)
#define EVEX_LENGTH    BITS(6, 5)
#define EVEX_NOT_V4    BIT(3)
#define EVEX_NOT_KNOWN (BIT(7) | BIT(4) | BITS(2, 0)) /* masks and broadcasts */

#define MOD_REGISTER 3
#define SECOND_EIGHT 8U
#define SECOND_HALF  16U

struct decoder {
    const uint8_t *code;
    size_t size, at;
    struct op *op;
    unsigned rex, opcode;
    enum prefix prefix;
    bool operand_16, locked, unknown, in_memory, rip_relative;
    unsigned vector_bytes;
    unsigned reg, rm, other;
};

static const uint64_t no_register = 0;

/* Past the end it reads zeros; the length shows the overrun. */
static uint8_t peek(const struct decoder *d)
{
    return d->at < d->size ? d->code[d->at] : 0;
}

static uint8_t take(struct decoder *d)
{
    uint8_t byte = peek(d);
    d->at++;
    return byte;
}

static uint64_t take_signed(struct decoder *d, unsigned bytes)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < bytes; i++) {
        value |= (uint64_t)take(d) << (BYTE_BITS * i);
    }
    return bytes ? (uint64_t)sign_extend(value, bytes) : 0;
}

static bool apply_prefix(struct decoder *d, uint8_t byte)
{
    if (byte == OPERAND_SIZE) {
        d->operand_16 = true;
        d->prefix = d->prefix == PREFIX_NONE ? PREFIX_66 : d->prefix;
    } else if (byte == REP || byte == REPNE) {
        d->prefix = byte == REP ? PREFIX_F3 : PREFIX_F2;
        d->op->repeated = true;
    } else if (byte == ADDRESS_SIZE) {
        d->op->address_32 = true;
    } else if (byte == LOCK) {
        d->locked = true;
    } else {
        return (byte & ~SEGMENT_BITS) == FLAT_SEGMENT;
    }
    return true;
}

static unsigned take_vex(struct decoder *d, uint8_t escape)
{
    uint8_t first = take(d);
    uint8_t second = escape == VEX_2 ? first : take(d);
    d->rex = (unsigned)field_get((uint8_t)~first, VEX_NOT_RXB);
    d->rex = (unsigned)(escape == VEX_2 ? d->rex & REX_R : d->rex | bits_if(second & VEX_W, REX_W));
    d->prefix = (enum prefix)(second & VEX_PREFIX);
    d->other = (unsigned)field_get((uint8_t)~second, VEX_NOT_OTHER);
    d->vector_bytes = XMM_BYTES << field_get(second, VEX_LENGTH);
    d->op->encoding = escape == EVEX_4 ? EVEX : VEX;
    if (escape == EVEX_4) {
        uint8_t third = take(d);
        d->vector_bytes = XMM_BYTES << field_get(third, EVEX_LENGTH);
        d->reg = first & EVEX_NOT_R4 ? 0 : SECOND_HALF;
        d->other += third & EVEX_NOT_V4 ? 0 : SECOND_HALF;
        d->unknown = (third & EVEX_NOT_KNOWN) || d->vector_bytes > ZMM_BYTES;
    }
    return (escape == VEX_2 ? 1 : (unsigned)(first & VEX_MAP)) * MAP_0F + take(d);
}

static unsigned take_opcode(struct decoder *d)
{
    while (apply_prefix(d, peek(d))) {
        d->at++;
    }
    if ((peek(d) & ~REX_BITS) == REX) {
        d->rex = take(d);
    }
    uint8_t byte = take(d);
    if (byte == VEX_2 || byte == VEX_3 || byte == EVEX_4) {
        return take_vex(d, byte);
    }
    if (byte != ESCAPE) {
        return byte;
    }
    byte = take(d);
    if (byte == ESCAPE_38 || byte == ESCAPE_3A) {
        return (byte == ESCAPE_38 ? MAP_0F38 : MAP_0F3A) + take(d);
    }
    return MAP_0F + byte;
}

static unsigned number(const struct decoder *d, unsigned byte, uint64_t field, uint64_t rex_bit)
{
    return (unsigned)field_get(byte, field) + (d->rex & rex_bit ? SECOND_EIGHT : 0);
}

/* SIB has the same three fields as ModRM. */
static void take_modrm(struct decoder *d)
{
    struct op *op = d->op;
    uint8_t byte = take(d);
    uint64_t mod = field_get(byte, MODRM_MOD);
    d->reg += number(d, byte, MODRM_REG, REX_R);
    d->rm = number(d, byte, MODRM_RM, REX_B) + (op->encoding == EVEX && (d->rex & REX_X) ? SECOND_HALF : 0);
    d->in_memory = mod != MOD_REGISTER;
    if (!d->in_memory) {
        return;
    }
    bool has_sib = (byte & MODRM_RM) == X86_RSP;
    if (has_sib) {
        byte = take(d);
        unsigned index = number(d, byte, MODRM_REG, REX_X);
        op->index = index == X86_RSP ? &no_register : &x86_registers[index];
        op->shift = (uint8_t)field_get(byte, MODRM_MOD);
    }
    bool baseless = mod == 0 && (byte & MODRM_RM) == X86_RBP;
    d->rip_relative = baseless && !has_sib;
    op->base = baseless ? &no_register : &x86_registers[number(d, byte, MODRM_RM, REX_B)];
    if (mod == 1) {
        op->displacement = take_signed(d, 1) * (op->encoding == EVEX ? op->source_bytes : 1);
    } else if (mod || baseless) {
        op->displacement = take_signed(d, sizeof(uint32_t));
    }
}

static uint8_t size_by(const struct decoder *d, unsigned rule)
{
    uint8_t narrow = d->operand_16 ? 2 : 4;
    uint8_t operand = d->rex & REX_W ? 8 : narrow;
    switch (rule) {
    case BY_OPERAND:
        return operand;
    case BY_LOW_BIT:
        return d->opcode & 1 ? operand : 1;
    case BY_REX_W:
        return d->rex & REX_W ? 8 : 4;
    case BY_VECTOR:
        return (uint8_t)(d->op->mmx ? sizeof(uint64_t) : d->vector_bytes);
    case UP_TO_32:
        return (uint8_t)min_u64(d->op->bytes, sizeof(uint32_t));
    case WHOLE:
        return d->op->bytes;
    default:
        return (uint8_t)rule;
    }
}

/* Without REX, the byte registers 4 to 7 are AH to BH. */
static void *general(const struct decoder *d, unsigned which, unsigned bytes)
{
    bool high = bytes == 1 && !d->rex && which >= X86_RSP;
    return high ? (uint8_t *)&x86_registers[which - X86_RSP] + 1 : (void *)&x86_registers[which % X86_REGISTERS];
}

static void *vector(const struct decoder *d, unsigned which)
{
    return x86_vectors[d->op->mmx ? VECTOR_REGISTERS + which % MMX_REGISTERS : which];
}

static void *place(const struct decoder *d, enum operand operand, unsigned bytes)
{
    switch (operand) {
    case RM:
        return d->in_memory ? NULL : general(d, d->rm, bytes);
    case REG:
        return general(d, d->reg, bytes);
    case VECTOR_RM:
        return d->in_memory ? NULL : vector(d, d->rm);
    case VECTOR_REG:
        return vector(d, d->reg);
    case IN_OPCODE:
        return general(d, number(d, d->opcode, MODRM_RM, REX_B), bytes);
    case ACCUMULATOR:
        return &x86_registers[X86_RAX];
    case COUNT_REGISTER:
        return &x86_registers[X86_RCX];
    default:
        return &d->op->immediate;
    }
}

static bool in_modrm(enum operand operand)
{
    return operand >= RM && operand <= VECTOR_REG;
}

static void take_operands(struct decoder *d, const struct row *row)
{
    struct op *op = d->op;
    op->mmx = (row->flags & HAS_MMX) && d->prefix == PREFIX_NONE;
    op->aligned = (row->flags & ALIGNED) && !op->mmx;
    op->bytes = size_by(d, row->size);
    op->source_bytes = row->source_size ? size_by(d, row->source_size) : op->bytes;
    op->kind = (uint8_t)(row->kind + bits_if(row->flags & KIND_FROM_OPCODE, d->opcode - row->opcode) +
                         bits_if(row->flags & KIND_FROM_REG, field_get(peek(d), MODRM_REG)));
    if (in_modrm(row->to) || in_modrm(row->from)) {
        take_modrm(d);
    }
    op->immediate = row->from == ONE ? 1 : take_signed(d, size_by(d, row->immediate));
    op->length = (uint8_t)d->at;
    op->immediate += bits_if(row->from == TARGET, op->rip + op->length);
    op->displacement += bits_if(d->rip_relative, op->rip + op->length);
    op->to = place(d, row->to, op->bytes);
    op->from = place(d, row->from, op->source_bytes);
    op->other = op->encoding == LEGACY ? op->to : vector(d, d->other);
}

static bool is_allowed(const struct decoder *d, const struct row *row, uint32_t isa)
{
    static const uint32_t encoding_isa[] = {[LEGACY] = 0, [VEX] = ISA_AVX, [EVEX] = ISA_AVX512};
    const struct op *op = d->op;
    bool is_vector = row->to == VECTOR_REG || row->from == VECTOR_REG || row->run == run_zero_upper;
    bool encodable = op->encoding == LEGACY ? !(row->flags & ONLY_VEX) : is_vector && !op->mmx;
    bool lockable = (row->flags & LOCKABLE) && d->in_memory;
    return encodable && !d->unknown && (lockable || !d->locked) && d->at <= d->size &&
           !((row->isa | encoding_isa[op->encoding]) & ~isa);
}

bool op_decode(struct op *op, const uint8_t *code, size_t size, uint32_t isa)
{
    *op = (struct op){.rip = op->rip, .base = &no_register, .index = &no_register};
    struct decoder d = {.code = code, .size = min_u64(size, LONGEST_INSTRUCTION), .op = op, .vector_bytes = XMM_BYTES};
    d.opcode = take_opcode(&d);
    const struct row *row = row_find(d.opcode, d.prefix, peek(&d));
    if (!row) {
        return false;
    }
    take_operands(&d, row);
    op->is_arithmetic = !row->run;
    op->run = row->run ? row->run : arithmetic_handler(op);
    if (op->run == run_jump_if && op->kind == CONDITION_NOT_ZERO) {
        op->run = run_jump_if_not_zero;
    } else if (row->to == IN_OPCODE && op->run == run_exchange && op->to == op->from) {
        op->run = run_nop; /* PAUSE too */
    }
    return is_allowed(&d, row, isa);
}
