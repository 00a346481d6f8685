/* An instruction, decoded once so that it runs fast. */
#pragma once

#include "tests/sim/x86/x86.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

#define XMM_BYTES        16U
#define ZMM_BYTES        64U
#define VECTOR_REGISTERS 32U
#define MMX_REGISTERS    8U

struct op;

/* Runs an instruction, and returns the next, or NULL at the end of the call. */
typedef struct op *handler(struct op *op);

enum encoding {
    LEGACY,
    VEX,
    EVEX
};

struct op {
    handler *run;
    void *to, *from; /* a register or `immediate`; NULL for memory */
    const uint64_t *base, *index;
    uint64_t displacement;

    /* The last extent that it used: `span` addresses from `start` on may begin an access. */
    uint64_t start, span;
    uint64_t code_span; /* in place of `span`, if it writes to code there */
    uint8_t *host;

    struct block *last_target; /* of a branch */
    uint64_t immediate;
    const void *other; /* the source that VEX names, or else `to` */
    uint64_t rip;
    uint8_t shift;   /* of the index */
    uint8_t indices; /* a gather's vector register */
    uint8_t length;
    uint8_t bytes;        /* of the operation */
    uint8_t source_bytes; /* of what it reads */
    uint8_t kind;         /* what the handler makes of it is its own affair */
    uint8_t encoding;
    bool address_32, repeated, aligned, mmx, is_arithmetic;
};

/* ZF, SF and PF follow from `result`, which is sign-extended. AF is not kept. */
extern struct flags {
    int64_t result;
    bool carry, overflow, downward;
} x86_flags;

extern uint8_t x86_vectors[VECTOR_REGISTERS + MMX_REGISTERS][ZMM_BYTES];

/* bind.c. False if the bytes hold no instruction that it knows, or one that needs more than `isa`. */
bool op_bind(struct op *op, const uint8_t *code, size_t size, uint32_t isa);

/* run.c */

struct op *op_at(uint64_t rip);

/* The same, and quicker where a branch goes where it went last. */
struct op *op_after_branch(struct op *branch, uint64_t rip);

/* Ends a block, and stands for whatever instruction is at its address. */
handler run_onward;

/* `kind` is an `enum x86_counter`. */
handler run_read_counter;
handler run_system;

/* Both raise an exception if the access is not allowed. The second remembers the extent. */
void *op_reach(struct op *op, uint64_t address, unsigned bytes, enum x86_access access);
void *op_reach_again(struct op *op, uint64_t address, unsigned bytes, enum x86_access access);

INLINE uint64_t op_address(const struct op *op)
{
    uint64_t address = *op->base + (*op->index << op->shift) + op->displacement;
    return op->address_32 ? (uint32_t)address : address;
}

/* An op may use this for one of its accesses only. */
INLINE void *op_memory(struct op *op, uint64_t address, unsigned bytes, enum x86_access access)
{
    uint64_t offset = address - op->start;
    return __builtin_expect(offset < op->span, 1) ? op->host + offset : op_reach_again(op, address, bytes, access);
}

INLINE const void *op_source(struct op *op)
{
    return op->from ? op->from : op_memory(op, op_address(op), op->source_bytes, X86_READ);
}

INLINE void *op_destination(struct op *op, enum x86_access access)
{
    return op->to ? op->to : op_memory(op, op_address(op), op->bytes, access);
}

INLINE uint64_t get(const void *from, unsigned bytes)
{
    uint64_t value = 0;
    if (bytes == sizeof(uint64_t)) {
        memcpy(&value, from, sizeof(uint64_t));
    } else if (bytes == sizeof(uint32_t)) {
        memcpy(&value, from, sizeof(uint32_t));
    } else if (bytes == sizeof(uint16_t)) {
        memcpy(&value, from, sizeof(uint16_t));
    } else {
        memcpy(&value, from, sizeof(uint8_t));
    }
    return value;
}

/* Writing half a register clears the other half. */
INLINE void put(void *to, bool is_register, unsigned bytes, uint64_t value)
{
    if (bytes == sizeof(uint64_t) || (bytes == sizeof(uint32_t) && is_register)) {
        value = bytes == sizeof(uint64_t) ? value : (uint32_t)value;
        memcpy(to, &value, sizeof(uint64_t));
    } else if (bytes == sizeof(uint32_t)) {
        memcpy(to, &value, sizeof(uint32_t));
    } else if (bytes == sizeof(uint16_t)) {
        memcpy(to, &value, sizeof(uint16_t));
    } else {
        memcpy(to, &value, sizeof(uint8_t));
    }
}

/* How far to shift a value of this size to bring its top bit to bit 63. */
INLINE unsigned spare_bits(unsigned bytes)
{
    return (unsigned)(sizeof(uint64_t) - bytes) * BYTE_BITS;
}

INLINE int64_t sign_extend(uint64_t value, unsigned bytes)
{
    return (int64_t)(value << spare_bits(bytes)) >> spare_bits(bytes);
}

/* steady.c */

#define STEADY_LIMIT_MIN 400U

/* Runs some of `limit` instructions, and says how many. False if the code is no loop whose laps can be skipped. */
bool steady_run(struct op **next, uint64_t limit, uint64_t *ran);

/* arithmetic.c. The first eight of each of the first two lines are in the order of their encoding. */

// clang-format off
#define OPERATIONS(X)                                                                                                  \
    X(ADD) X(OR) X(ADC) X(SBB) X(AND) X(SUB) X(XOR) X(CMP)                                                             \
    X(ROL) X(ROR) X(RCL) X(RCR) X(SHL) X(SHR) X(SAL) X(SAR)                                                            \
    X(INC) X(DEC) X(NOT) X(NEG) X(TEST) X(MOV) X(MOVNT) X(IMUL) X(BT) X(BTS) X(BTR) X(BTC)
// clang-format on

enum operation {
#define X(name) OP_##name,
    OPERATIONS(X)
#undef X
};

/* The handler for the operation that `kind` names, with this op's size and operands. */
handler *arithmetic_handler(const struct op *op);
uint64_t arithmetic_apply(enum operation operation, unsigned bytes, uint64_t left, uint64_t right);

/* general.c */

enum flag_change {
    CARRY_CLEAR,
    CARRY_SET,
    DIRECTION_CLEAR = 4,
    DIRECTION_SET,
    CARRY_FLIP
};

enum product {
    PRODUCT_MUL = 4,
    PRODUCT_IMUL,
    PRODUCT_DIV,
    PRODUCT_IDIV
};

enum bit_count {
    COUNT_POPULATION,
    COUNT_TRAILING,
    COUNT_LEADING,
    FIND_LOWEST,
    FIND_HIGHEST
};

enum string_kind {
    STRING_MOVE,
    STRING_STORE,
    STRING_LOAD
};

handler run_nop, run_lea, run_zero_extend, run_sign_extend, run_multiply_immediate, run_product, run_exchange,
    run_exchange_add, run_compare_exchange, run_swap_bytes, run_count_bits, run_change_flag, run_widen, run_spread_sign,
    run_string, run_flush, run_clzero, run_movdir64b;

/* control.c. A condition is the `kind`. */

#define CONDITION_NOT_ZERO 5

enum count_jump {
    JUMP_LOOP = 2,
    JUMP_IF_RCX_ZERO
};

handler run_jump, run_jump_if, run_jump_if_not_zero, run_jump_by_count, run_call, run_return, run_push, run_pop,
    run_leave, run_move_if, run_set_if;

/* vector.c */

enum lanewise {
    LANES_ADD,
    LANES_SUBTRACT,
    LANES_EQUAL,
    LANES_AND,
    LANES_OR,
    LANES_XOR,
    LANES_UNPACK_LOW,
};

#define LANES(operation, lane_bytes) ((operation) << 4 | (lane_bytes))

handler run_vector_load, run_vector_store, run_scalar_load, run_from_vector, run_lanewise, run_insert_half,
    run_broadcast, run_ternary, run_masked_store, run_zero_upper, run_vector_gather;
