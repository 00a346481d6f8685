/* The model's instruction decoder. The bytes are those that an assembler gives for each text. */
#include "tests/model/core/decode.h"
#include "tests/unit/support/expect.h"

#define CODE(text) (const uint8_t *)(text), sizeof(text) - 1

#define RIP      UINT64_C(0x700000)
#define GPR(n)   (UINT64_C(0x100000000) + UINT64_C(0x1000) * (n))
#define LEAPS    (JUMPS | FAR | MICROCODED | SLOW | UNSTEPPABLE)
#define NOWHERE  0
#define UPDATES  (LOADS | STORES)
#define RELATIVE (JUMPS | CONDITIONAL)

struct example {
    const char *text;
    const uint8_t *code;
    size_t length;
    unsigned traits, width_bytes;
    uint64_t address;
    enum streaming_form streaming;
};

static const struct example examples[] = {
    {"add rax, rbx", CODE("\x48\x01\xd8"), ARITHMETIC, 0, NOWHERE, 0},
    {"adc rax, rbx", CODE("\x48\x11\xd8"), 0, 0, NOWHERE, 0},
    {"dec rsi", CODE("\x48\xff\xce"), ARITHMETIC, 0, NOWHERE, 0},
    {"add [rdi], al", CODE("\x00\x07"), UPDATES, 1, GPR(RDI), 0},
    {"xor cx, [rsi+8]", CODE("\x66\x33\x4e\x08"), LOADS | ARITHMETIC, 2, GPR(RSI) + 8, 0},
    {"lock add qword [rbx], 1", CODE("\xf0\x48\x83\x03\x01"), UPDATES | LOCKED, 8, GPR(RBX), 0},
    {"cmp dword [rbp-4], 0x1000", CODE("\x81\x7d\xfc\x00\x10\x00\x00"), LOADS | COMPARES, 4, GPR(RBP) - 4, 0},
    {"xchg [rdx], ecx", CODE("\x87\x0a"), UPDATES | LOCKED, 4, GPR(RDX), 0},
    {"xchg edx, ecx", CODE("\x87\xca"), 0, 0, NOWHERE, 0},
    {"mov rax, [r12+r13*8+0x100]", CODE("\x4b\x8b\x84\xec\x00\x01\x00\x00"), LOADS, 8, GPR(12) + GPR(13) * 8 + 0x100,
     0},
    {"mov eax, [r13]", CODE("\x41\x8b\x45\x00"), LOADS, 4, GPR(13), 0},
    {"mov eax, [rax+r12]", CODE("\x42\x8b\x04\x20"), LOADS, 4, GPR(RAX) + GPR(12), 0},
    {"mov eax, [0x1234]", CODE("\x8b\x04\x25\x34\x12\x00\x00"), LOADS, 4, 0x1234, 0},
    {"mov eax, [edi]", CODE("\x67\x8b\x07"), LOADS, 4, (uint32_t)GPR(RDI), 0},
    {"mov word [rip+0x10], 5", CODE("\x66\xc7\x05\x10\x00\x00\x00\x05\x00"), STORES, 2, RIP + 9 + 0x10, 0},
    {"movabs [0xfee00500], eax", CODE("\xa3\x00\x05\xe0\xfe\x00\x00\x00\x00"), STORES, 4, 0xFEE00500, 0},
    {"movabs rax, 1", CODE("\x48\xb8\x01\x00\x00\x00\x00\x00\x00\x00"), 0, 0, NOWHERE, 0},
    {"movzx eax, word [rcx]", CODE("\x0f\xb7\x01"), LOADS, 2, GPR(RCX), 0},
    {"lea rax, [rdi+1]", CODE("\x48\x8d\x47\x01"), 0, 0, NOWHERE, 0},
    {"nop word [rax+rax]", CODE("\x66\x2e\x0f\x1f\x84\x00\x00\x00\x00\x00"), 0, 0, NOWHERE, 0},
    {"test byte [rdi], 1", CODE("\xf6\x07\x01"), LOADS | COMPARES, 1, GPR(RDI), 0},
    {"neg dword [rdi]", CODE("\xf7\x1f"), UPDATES, 4, GPR(RDI), 0},
    {"div rcx", CODE("\x48\xf7\xf1"), SLOW, 0, NOWHERE, 0},
    {"imul rax, rax", CODE("\x48\x0f\xaf\xc0"), MULTIPLIES, 0, NOWHERE, 0},
    {"rol rax, 7", CODE("\x48\xc1\xc0\x07"), ROTATES, 0, NOWHERE, 0},
    {"push r15", CODE("\x41\x57"), STORES, 8, GPR(RSP) - 8, 0},
    {"pop rbx", CODE("\x5b"), LOADS, 8, GPR(RSP), 0},
    {"rep stosq", CODE("\xf3\x48\xab"), STORES | STRING | REPEATED | MICROCODED, 8, GPR(RDI), 0},

    {"jnz short", CODE("\x75\xf0"), RELATIVE, 0, NOWHERE, 0},
    {"jc near", CODE("\x0f\x82\x00\x01\x00\x00"), RELATIVE, 0, NOWHERE, 0},
    {"jmp near", CODE("\xe9\x00\x01\x00\x00"), JUMPS, 0, NOWHERE, 0},
    {"jmp rax", CODE("\xff\xe0"), JUMPS | INDIRECT, 0, NOWHERE, 0},
    {"call near", CODE("\xe8\x00\x01\x00\x00"), JUMPS | STORES, 8, GPR(RSP) - 8, 0},
    {"call rax", CODE("\xff\xd0"), JUMPS | INDIRECT | STORES, 8, GPR(RSP) - 8, 0},
    {"call [rbx+8]", CODE("\xff\x53\x08"), JUMPS | INDIRECT | LOADS, 8, GPR(RBX) + 8, 0},
    {"ret", CODE("\xc3"), JUMPS | RETURNS | LOADS, 8, GPR(RSP), 0},

    {"prefetchnta [rsi]", CODE("\x0f\x18\x06"), PREFETCHES, 1, GPR(RSI), 0},
    {"clflush [rdi]", CODE("\x0f\xae\x3f"), FLUSHES_LINE | SLOW, 0, GPR(RDI), 0},
    {"sfence", CODE("\x0f\xae\xf8"), FENCES | SLOW, 0, NOWHERE, 0},
    {"invlpg [rdi]", CODE("\x0f\x01\x3f"), FLUSHES_PAGE | SLOW | MICROCODED, 0, GPR(RDI), 0},
    {"rdtscp", CODE("\x0f\x01\xf9"), SLOW | MICROCODED, 0, NOWHERE, 0},
    {"pushfq", CODE("\x9c"), STORES | UNSTEPPABLE, 8, GPR(RSP) - 8, 0},
    {"syscall", CODE("\x0f\x05"), LEAPS, 0, NOWHERE, 0},
    {"int 0x80", CODE("\xcd\x80"), LEAPS, 0, NOWHERE, 0},
    {"retf", CODE("\xcb"), LEAPS, 0, NOWHERE, 0},
    {"call far [rdi+8]", CODE("\xff\x5f\x08"), LEAPS | LOADS, 4, GPR(RDI) + 8, 0},

    {"movss [rdi], xmm0", CODE("\xf3\x0f\x11\x07"), STORES, 4, GPR(RDI), 0},
    {"movdqu xmm0, [rsi]", CODE("\xf3\x0f\x6f\x06"), LOADS, 16, GPR(RSI), 0},
    {"movq xmm0, [rsi]", CODE("\xf3\x0f\x7e\x06"), LOADS, 8, GPR(RSI), 0},
    {"vmovdqa [rdi], ymm0", CODE("\xc5\xfd\x7f\x07"), STORES, 32, GPR(RDI), 0},
    {"movntdqa xmm0, [rsi]", CODE("\x66\x0f\x38\x2a\x06"), LOADS, 16, GPR(RSI), 0},
    {"vinsertf128 ymm0, ymm0, xmm1, 1", CODE("\xc4\xe3\x7d\x18\xc1\x01"), 0, 0, NOWHERE, 0},
    {"vmovdqu32 ymm17, [rsi+32]", CODE("\x62\xe1\x7e\x28\x6f\x4e\x01"), LOADS, 32, GPR(RSI) + 32, 0},
    {"vpgatherqq ymm0, [rdi+ymm1*8], ymm2", CODE("\xc4\xe2\xed\x91\x04\xcf"), LOADS | GATHERS | MICROCODED, 8, GPR(RDI),
     0},
    {"vzeroupper", CODE("\xc5\xf8\x77"), 0, 0, NOWHERE, 0},

    {"movnti [rdi], eax", CODE("\x0f\xc3\x07"), STORES, 4, GPR(RDI), MOVNTI},
    {"movnti [r8], rax", CODE("\x49\x0f\xc3\x00"), STORES, 8, GPR(8), MOVNTI},
    {"movntq [rdi], mm0", CODE("\x0f\xe7\x07"), STORES, 8, GPR(RDI), MOVNTQ},
    {"movntdq [rdi], xmm0", CODE("\x66\x0f\xe7\x07"), STORES, 16, GPR(RDI), MOVNTDQ},
    {"vmovntdq [r9+32], ymm1", CODE("\xc4\xc1\x7d\xe7\x49\x20"), STORES, 32, GPR(9) + 32, MOVNTDQ},
    {"movntps [rdi], xmm0", CODE("\x0f\x2b\x07"), STORES, 16, GPR(RDI), MOVNTPS},
    {"vmovntps [rdi], ymm8", CODE("\xc5\x7c\x2b\x07"), STORES, 32, GPR(RDI), MOVNTPS},
    {"vmovntpd [rdi], xmm0", CODE("\xc5\xf9\x2b\x07"), STORES, 16, GPR(RDI), MOVNTPD},
    {"movntss [rdi], xmm0", CODE("\xf3\x0f\x2b\x07"), STORES, 4, GPR(RDI), MOVNTSS},
    {"movntsd [rdi], xmm0", CODE("\xf2\x0f\x2b\x07"), STORES, 8, GPR(RDI), MOVNTSD},
    {"maskmovq mm0, mm1", CODE("\x0f\xf7\xc1"), STORES | MICROCODED, 8, GPR(RDI), MASKMOV},
    {"maskmovdqu xmm0, xmm1", CODE("\x66\x0f\xf7\xc1"), STORES | MICROCODED, 16, GPR(RDI), MASKMOV},
    {"vmovntdq [rdi+64], zmm0", CODE("\x62\xf1\x7d\x48\xe7\x47\x01"), STORES, 64, GPR(RDI) + 64, MOVNTDQ},
    {"vmovntpd [r8+1], zmm0", CODE("\x62\xd1\xfd\x48\x2b\x80\x01\x00\x00\x00"), STORES, 64, GPR(8) + 1, MOVNTPD},
    {"vmovdqu64 zmm1, [rsi+r9*2]", CODE("\x62\xb1\xfe\x48\x6f\x0c\x4e"), LOADS, 64, GPR(RSI) + GPR(9) * 2, 0},
    {"clzero", CODE("\x0f\x01\xfc"), STORES | MICROCODED, 64, GPR(RAX), DIRECT_STORE},
    {"movdiri [rdi], rax", CODE("\x48\x0f\x38\xf9\x07"), STORES, 8, GPR(RDI), DIRECT_STORE},
    {"movdir64b rdi, [rsi+8]", CODE("\x66\x0f\x38\xf8\x7e\x08"), STORES | MICROCODED, 64, GPR(RDI), DIRECT_STORE},
};

static void expect_equal(const struct example *example, const char *what, uint64_t found, uint64_t expected)
{
    if (found != expected)
        fail_msg("%s: the %s is %#lx, not %#lx", example->text, what, found, expected);
}

TEST(each_example_decodes)
{
    uint64_t gprs[GPR_COUNT];
    for (unsigned n = 0; n < GPR_COUNT; n++)
        gprs[n] = GPR(n);
    for (const struct example *example = examples; example < examples + COUNT_OF(examples); example++) {
        struct instruction found;
        expect_equal(example, "success", decode(example->code, example->length, &found), true);
        expect_equal(example, "length", found.length, example->length);
        expect_equal(example, "set of traits", found.traits, example->traits);
        expect_equal(example, "width", found.width_bytes, example->width_bytes);
        expect_equal(example, "streaming form", found.streaming, example->streaming);
        if (example->address != NOWHERE)
            expect_equal(example, "address", decode_address(&found, RIP, gprs), example->address);
    }
}

TEST(an_instruction_that_is_cut_short_is_refused)
{
    struct instruction found;
    for (const struct example *example = examples; example < examples + COUNT_OF(examples); example++)
        for (size_t size = 0; size < example->length; size++)
            expect_equal(example, "success", decode(example->code, size, &found), false);
}

TEST(unknown_and_overlong_instructions_are_refused)
{
    struct instruction found;
    assert_false(decode(CODE("\xf1"), &found));                     /* INT1 */
    assert_false(decode(CODE("\x62\xf1\x7d\x49\x7f\x07"), &found)); /* EVEX with a mask */
    assert_false(decode(CODE("\x66\x66\x66\x66\x66\x66\x66\x66\x66\x66\x66\x66\x66\x66\x66\x90"), &found));
}

TEST(a_gather_has_an_address_for_each_element_of_its_mask)
{
    static const int32_t indices[8] = {0, -2, 5};
    static const int64_t mask[4] = {INT64_MAX, INT64_MIN, -1};
    struct instruction found;
    uint64_t addresses[3] = {0x1000, 0x1000, 0x1000};
    assert_true(decode(CODE("\xc4\xe2\xed\x90\x04\xe7"), &found)); /* vpgatherdq ymm0, [rdi + xmm4 * 8], ymm2 */
    assert_true(decode_elements(&found) == 4 && found.vector_index == 4 && found.first_source == 2);
    for (unsigned i = 0; i < COUNT_OF(addresses); i++)
        assert_int_equal(decode_element(&found, (const uint8_t *)indices, (const uint8_t *)mask, i, &addresses[i]),
                         i > 0);
    assert_true(addresses[1] == 0x1000 - 16 && addresses[2] == 0x1000 + 40);
}

TEST(segments_and_register_operands_are_named)
{
    struct instruction found;
    assert_true(decode(CODE("\x65\x48\x8b\x04\x25\x28\x00\x00\x00"), &found)); /* mov rax, gs:[0x28] */
    assert_int_equal(found.segment, SEGMENT_GS);
    assert_int_equal(found.rm, NO_REGISTER);
    assert_true(decode(CODE("\x49\xd1\xc2"), &found)); /* rol r10, 1 */
    assert_int_equal(found.segment, SEGMENT_FLAT);
    assert_int_equal(found.rm, 10);
}
