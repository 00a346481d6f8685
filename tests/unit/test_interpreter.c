/* The simulation's interpreter, with the real CPU as its judge. */
#include "arch/isa.h"
#include "arch/kernels/kernels.h"
#include "lib/base/random.h"
#include "tests/sim/x86/op.h"
#include "tests/unit/support/expect.h"

#include <stdio.h>
#include <string.h>

#define MEMORY_BYTES  (128 * KIB)
#define SNIPPET_BYTES 256U
#define STACK_WORDS   64U
#define ROUNDS        200
#define EXIT          0x1000U
#define TEXT_SIZE     200

extern const struct snippet {
    program_entry *entry;
    const char *text;
} snippets[], avx2_snippets[];

static _Alignas(4096) uint8_t natively[MEMORY_BYTES], interpreted[MEMORY_BYTES];
static uint64_t stack[STACK_WORDS];
static struct x86_extent code;
static jmp_buf on_exception;
static char exception[TEXT_SIZE];

struct x86_extent x86_reach(uint64_t linear, uint64_t bytes, enum x86_access access)
{
    const struct x86_extent extents[] = {
        code,
        {(uintptr_t)interpreted, sizeof interpreted, interpreted, false},
        {(uintptr_t)stack, sizeof stack, (uint8_t *)stack, false},
    };
    for (size_t i = 0; i < (access == X86_EXECUTE ? 1 : COUNT_OF(extents)); i++) {
        if (linear - extents[i].start <= extents[i].bytes - bytes) {
            return extents[i];
        }
    }
    return (struct x86_extent){0};
}

/* A counter is its instruction and its number, and a number of 0 has no register. */
bool x86_read_counter(enum x86_counter instruction, uint32_t number, uint64_t *value)
{
    *value = (uint64_t)instruction << 32 | number;
    return number;
}

void x86_exception(uint64_t rip, const char *format, ...)
{
    (void)rip;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(exception, sizeof exception, format, arguments);
    va_end(arguments);
    longjmp(on_exception, 1);
}

static void begin(uintptr_t entry, size_t code_bytes, const uint64_t arguments[3])
{
    code = (struct x86_extent){entry, code_bytes, (uint8_t *)entry, true};
    x86_begin(entry, EXIT, isa_detect());
    stack[STACK_WORDS - 1] = EXIT;
    x86_registers[X86_RSP] = (uintptr_t)&stack[STACK_WORDS - 1];
    x86_registers[X86_RDI] = (uintptr_t)interpreted;
    x86_registers[X86_RSI] = arguments[0];
    x86_registers[X86_RDX] = arguments[1];
    x86_registers[X86_RCX] = arguments[2];
}

/* It stops every few instructions, as tags make it. */
static uint64_t interpret(uintptr_t entry, size_t code_bytes, const uint64_t arguments[3])
{
    exception[0] = '\0';
    begin(entry, code_bytes, arguments);
    if (!setjmp(on_exception)) {
        for (uint64_t limit = 1; x86_rip() != EXIT; limit = limit * 3 % 1009) {
            assert_true(x86_run(limit) == limit || x86_rip() == EXIT);
        }
    }
    return x86_registers[X86_RAX];
}

static uint64_t awkward_number(uint64_t *seed)
{
    uint64_t near_a_power = BIT(random_below(seed, 8) * BYTE_BITS + 7) * random_below(seed, 3) - random_below(seed, 2);
    return random_below(seed, 2) ? near_a_power : random_next(seed);
}

static void compare_snippets(const struct snippet *snippet)
{
    uint64_t seed = 1;
    for (; snippet->entry; snippet++) {
        for (int round = 0; round < ROUNDS; round++) {
            uint64_t arguments[] = {awkward_number(&seed), awkward_number(&seed), awkward_number(&seed)};
            for (size_t at = 0; at < SNIPPET_BYTES; at += sizeof(uint64_t)) {
                memcpy(natively + at, (uint64_t[]){awkward_number(&seed)}, sizeof(uint64_t));
            }
            memcpy(interpreted, natively, SNIPPET_BYTES);
            snippet->entry(natively, arguments[0], arguments[1], arguments[2]);
            interpret((uintptr_t)snippet->entry, SNIPPET_BYTES, arguments);
            if (*exception || memcmp(natively, interpreted, SNIPPET_BYTES) != 0) {
                fail_msg("%s differs on %lx %lx %lx %s", snippet->text, arguments[0], arguments[1], arguments[2],
                         exception);
            }
        }
    }
}

TEST(each_instruction_does_what_the_cpu_does)
{
    compare_snippets(snippets);
}

TEST(each_gather_does_what_the_cpu_does)
{
    if (!__builtin_cpu_supports("avx2")) {
        skip();
    }
    compare_snippets(avx2_snippets);
}

TEST(the_store_kernels_write_what_the_cpu_writes)
{
    size_t tried = 0;
    for (size_t i = 1; i < KERNEL_COUNT; i++) {
        const struct program *kernel = linked_kernels[i];
        if (strncmp(kernel->name, "stream_", strlen("stream_")) != 0 || (kernel->isa & ~isa_detect())) {
            continue;
        }
        const uint64_t arguments[] = {7, 2 * CACHE_LINE_BYTES, UINT64_C(0x01234567FFFFFFFD)};
        memset(natively, 1, MEMORY_BYTES);
        memset(interpreted, 1, MEMORY_BYTES);
        kernel->entry(natively, arguments[0], arguments[1], arguments[2]);
        interpret((uintptr_t)kernel->entry, kernel->code_bytes, arguments);
        if (*exception || memcmp(natively, interpreted, MEMORY_BYTES) != 0) {
            fail_msg("%s differs %s", kernel->name, exception);
        }
        tried++;
    }
    assert_true(tried >= 12);
}

struct ending {
    uint64_t instructions, registers[X86_REGISTERS];
    uint8_t vectors[X86_REGISTERS][ZMM_BYTES];
};

static struct ending run_in_pieces(const struct program *kernel, uint64_t piece)
{
    struct ending ending = {0};
    memset(interpreted, 1, MEMORY_BYTES);
    memset(x86_vectors, 0, sizeof x86_vectors);
    uint64_t seed = 1;
    for (size_t i = 0; i < X86_REGISTERS; i++) {
        x86_registers[i] = random_next(&seed);
    }
    begin((uintptr_t)kernel->entry, kernel->code_bytes, (uint64_t[]){150, 0, UINT64_C(0x123456789AB)});
    while (x86_rip() != EXIT) {
        ending.instructions += x86_run(piece);
    }
    memcpy(ending.registers, x86_registers, sizeof x86_registers);
    memcpy(ending.vectors, x86_vectors, sizeof ending.vectors);
    return ending;
}

/* No lap is skipped within a piece of one instruction. */
TEST(skipping_laps_changes_nothing)
{
    static size_t tried, i = 1; /* they outlast a longjmp */
    for (; i < KERNEL_COUNT; i++) {
        const struct program *kernel = linked_kernels[i];
        if (strncmp(kernel->name, "check_", strlen("check_")) != 0 &&
            strncmp(kernel->name, "fair_", strlen("fair_")) != 0) {
            continue;
        }
        if (setjmp(on_exception)) {
            continue; /* it needs more than this test gives it */
        }
        struct ending stepped = run_in_pieces(kernel, 1);
        memcpy(natively, interpreted, MEMORY_BYTES);
        struct ending skipped = run_in_pieces(kernel, 1013);
        if (memcmp(&stepped, &skipped, sizeof stepped) != 0 || memcmp(natively, interpreted, MEMORY_BYTES) != 0) {
            fail_msg("%s differs", kernel->name);
        }
        tried++;
    }
    assert_true(tried >= 20);
}

TEST(code_that_changes_is_decoded_again)
{
    /* mov [rip + 1], cl; mov eax, 7; ret */
    uint8_t program[] = {0x88, 0x0D, 1, 0, 0, 0, 0xB8, 7, 0, 0, 0, 0xC3};
    assert_int_equal(interpret((uintptr_t)program, sizeof program, (uint64_t[]){0, 0, 9}), 9);
    assert_int_equal(interpret((uintptr_t)program, sizeof program, (uint64_t[]){0, 0, 5}), 5);
    program[8] = 1;
    assert_int_equal(interpret((uintptr_t)program, sizeof program, (uint64_t[]){0, 0, 5}), 0x105);
}

TEST(a_counter_read_has_a_run_to_itself)
{
    /* nop; nop; rdpmc; rdtscp; ret */
    static const uint8_t program[] = {0x90, 0x90, 0x0F, 0x33, 0x0F, 0x01, 0xF9, 0xC3};
    begin((uintptr_t)program, sizeof program, (uint64_t[]){0, 0, 5});
    assert_int_equal(x86_run(1000), 2);
    assert_int_equal(x86_run(1000), 1);
    assert_true(x86_registers[X86_RAX] == 5 && x86_registers[X86_RDX] == X86_RDPMC);
    assert_int_equal(x86_run(1000), 1);
    assert_true(x86_registers[X86_RCX] == 0 && x86_registers[X86_RDX] == X86_RDTSCP);
    assert_int_equal(x86_run(1000), 1);
    assert_int_equal(x86_rip(), EXIT);
}

TEST(what_a_cpu_would_refuse_is_an_exception)
{
    static struct {
        uint8_t code[8];
        const char *message;
    } cases[] = {
        {{0x0F, 0x0B}, "#UD, or an instruction that the simulation does not know: 0f 0b"},
        {{0xF0, 0x01, 0xC0}, "#UD"},                                 /* lock add eax, eax */
        {{0x8B, 0x06}, "#PF, as 4 bytes at 0x0 may not be read"},    /* mov eax, [rsi] */
        {{0x88, 0x06}, "#PF, as 1 bytes at 0x0 may not be written"}, /* mov [rsi], al */
        {{0xFF, 0xE7}, "#PF, as no code is mapped there"},           /* jmp rdi */
        {{0x0F, 0x29, 0x47, 0x04}, "#GP"},                           /* movaps [rdi + 4], xmm0 */
        {{0xF7, 0xF6}, "#DE"},                                       /* div esi */
        {{0x0F, 0x32}, "#GP, as there is no register 0x0"},          /* rdmsr */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        interpret((uintptr_t)cases[i].code, sizeof cases[i].code, (uint64_t[3]){0});
        assert_memory_equal(exception, cases[i].message, strlen(cases[i].message));
    }
}
