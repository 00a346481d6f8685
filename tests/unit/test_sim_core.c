/* The simulated core with no probe on it: the profiler's fixed vector, the clocks, and the edges of the address space.
 */
#include "tests/sim/board/space.h"
#include "tests/sim/model/model.h"
#include "tests/sim/x86/x86.h"
#include "tests/unit/support/expect.h"

#include <string.h>

#define PROF_CTL    0xC0010380u
#define PROF_DATA3  0xC0010383u
#define PROF_LINAD  0xC0010384u
#define APERF       0xE8u
#define PERIOD      1024
#define RUNNING     (BIT(17) | BIT(19) | PERIOD / 16)
#define LVT_4       0x540u
#define EOI         0x0B0u
#define IN_SERVICE  0x170u /* of the vector */
#define VECTOR      0xE0u
#define PAGE        SMALL_PAGE_BYTES
#define HALF        BIT(47)
#define LAPS        UINT64_C(100000)
#define STACK_WORDS 16

/* mov eax, [rdi]; imul rcx, rcx; dec rsi; jnz back; ret */
static const uint8_t loop[] = {0x8B, 0x07, 0x48, 0x0F, 0xAF, 0xC9, 0x48, 0xFF, 0xCE, 0x75, 0xF5, 0xC3};

static struct stretch *memory;
static uint64_t data_address;
static unsigned interrupts, right_addresses;
static bool sends_eoi;

void x86_exception(uint64_t rip, const char *format, ...)
{
    give_up("%s at %lx", format, rip);
}

static uint64_t access_msr(uint32_t msr, bool write, uint64_t value)
{
    assert_true(model_access_msr(msr, write, &value));
    return value;
}

void take_nmi(void)
{
    interrupts++;
    right_addresses += (access_msr(PROF_DATA3, false, 0) & 1) && access_msr(PROF_LINAD, false, 0) == data_address;
    access_msr(PROF_CTL, true, RUNNING);
}

static void take_vector(unsigned vector)
{
    assert_true(vector == VECTOR && model_read_apic(IN_SERVICE) == 1);
    take_nmi();
    if (sends_eoi) {
        model_write_apic(EOI, 0);
    }
}

static void open_board(void)
{
    if (!memory) {
        shape = (struct shape){1, 1, 1, 1, 1, .node_mib = KIB, .ns_per_instruction = 1};
        physical_open();
        memory = physical_add_to_pool(3 * PAGE);
    }
    assert_true(model_open("core=plain skid=20 clock=200", 0));
    interrupts = right_addresses = 0;
}

static void map_page(uint64_t address, unsigned page, bool is_code)
{
    assert_true(space_add(&(struct view){.linear = address - address % PAGE,
                                         .physical = memory->start + page * PAGE,
                                         .bytes = PAGE,
                                         .stretch = memory,
                                         .executable = is_code}));
}

static void run_loop(uint64_t code, uint64_t data)
{
    uint64_t *stack = (uint64_t *)(memory->host + 2 * PAGE) + STACK_WORDS;
    space_clear();
    map_page(code, 0, true);
    map_page(data, 1, false);
    memcpy(memory->host + code % PAGE, loop, sizeof loop);
    *stack = (uintptr_t)probe_code;
    x86_begin(code, *stack, 0);
    x86_registers[X86_RSP] = (uintptr_t)stack;
    x86_registers[X86_RDI] = data_address = data;
    x86_registers[X86_RSI] = LAPS;
    assert_true(model_run_program(*stack, UINT64_MAX));
}

static void sample_by_vector(void)
{
    model_write_apic(LVT_4, VECTOR);
    access_msr(PROF_CTL, true, RUNNING);
    run_loop(HALF / 2, HALF / 4);
}

TEST(a_fixed_vector_waits_for_sti_and_then_for_each_eoi)
{
    open_board();
    sample_by_vector();
    assert_true(interrupts == 0 && model_pending_vector() == VECTOR);

    sends_eoi = false;
    model_allow_interrupts(take_vector);
    run_loop(HALF / 2, HALF / 4);
    assert_true(interrupts == 1 && model_pending_vector() == VECTOR);
    uint64_t misuses = model_counts().misuses;
    model_begin_step();
    model_end_step(true);
    assert_int_equal(model_counts().misuses, misuses + 1);

    sends_eoi = true;
    model_write_apic(EOI, 0);
    run_loop(HALF / 2, HALF / 4);
    assert_in_range(interrupts, 4 * LAPS / (PERIOD - 30), 4 * LAPS / (PERIOD - 90));
}

TEST(code_and_data_may_lie_at_the_edges_of_both_halves)
{
    static const uint64_t places[][2] = {
        {HALF - sizeof loop, -HALF}, {-sizeof loop, HALF - sizeof(uint32_t)}, {-HALF, -sizeof(uint32_t)}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        open_board();
        model_write_apic(LVT_4, 0x400);
        access_msr(PROF_CTL, true, RUNNING);
        run_loop(places[i][0], places[i][1]);
        assert_in_range(right_addresses * PERCENT / interrupts, 17, 33);
    }
}

/* A lap takes 6 cycles. The probe's own code runs on both sides of the loop. */
TEST(the_clocks_follow_an_unsampled_loop_and_the_board_does_not)
{
    open_board();
    uint64_t ns = board_ns, ticks = model_tsc(), cycles = access_msr(APERF, false, 0);
    model_run_probe(150);
    run_loop(HALF / 2, HALF / 4);
    model_run_probe(50);
    assert_in_range(access_msr(APERF, false, 0) - cycles, 6 * LAPS, 6 * LAPS + 1000);
    assert_in_range(model_tsc() - ticks, 3 * LAPS, 3 * LAPS + 500);
    assert_int_equal(board_ns - ns, 4 * LAPS + 201);
}
