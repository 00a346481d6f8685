#include "lib/report/cpu_groups.h"
#include "tests/unit/support/expect.h"

#include <string.h>

#define CPUS          1024
#define WIDE_APIC_IDS 0x10001U

static void print_groups(unsigned cpu_count, unsigned (*kind_of)(unsigned cpu))
{
    uint8_t group_of[CPUS] = {0};
    static struct board_cpu cpus[CPUS];
    struct board board = {.cpus = cpus, .cpu_count = cpu_count, .socket_count = 2};
    struct cpu_groups groups = {.board = &board, .group_of = group_of};
    for (unsigned cpu = 0; cpu < cpu_count; cpu++) {
        unsigned per_socket = cpu_count / 2;
        cpus[cpu] =
            (struct board_cpu){.apic_id = cpu * WIDE_APIC_IDS, .socket = cpu / per_socket, .core = cpu % per_socket};
        char text[CPU_TEXT_SIZE];
        text_format(text, sizeof text, "kind %u", kind_of(cpu));
        cpu_groups_add(&groups, cpu, text);
    }
    cpu_groups_print(&groups, transcript_begin(), "> ");
}

static unsigned fifth_differs(unsigned cpu)
{
    return cpu == 5;
}

static unsigned alternating(unsigned cpu)
{
    return cpu % 2;
}

static unsigned all_differ(unsigned cpu)
{
    return cpu;
}

static void the_odd_cpu_is_described(void **state)
{
    (void)state;
    print_groups(8, fifth_differs);
    assert_string_equal(transcript(), "> 0-4,6-7 kind 0\n"
                                      "> 5 kind 1\n"
                                      ">   that is cpu 5 (socket 1, core 1, APIC id 327685)\n");
}

static void a_scattered_group_is_cut_short_and_says_so(void **state)
{
    (void)state;
    print_groups(CPUS, alternating);
    assert_int_equal(transcript_count("..."), 2);
    assert_in_range(strlen(transcript()), 1, 600);
}

static void too_many_kinds_share_the_last_group(void **state)
{
    (void)state;
    print_groups(CPUS, all_differ);
    expect_contains(transcript(), "> 6 kind 6\n");
    expect_contains(transcript(), "> 7-1023 differ in further ways");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_odd_cpu_is_described),
        cmocka_unit_test(a_scattered_group_is_cut_short_and_says_so),
        cmocka_unit_test(too_many_kinds_share_the_last_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
