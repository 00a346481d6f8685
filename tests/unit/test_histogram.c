#include "lib/base/random.h"
#include "lib/commands/record/histogram.h"
#include "tests/unit/support/expect.h"

#include <stdlib.h>
#include <string.h>

static struct histogram histogram;

static int compare(const void *a, const void *b)
{
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

static void percentiles_are_the_nearest_ranks(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t count = 1; count < 300; count += 37) {
        uint16_t values[300];
        memset(&histogram, 0, sizeof histogram);
        for (size_t i = 0; i < count; i++) {
            values[i] = (uint16_t)random_next(&seed);
            histogram_add(&histogram, values[i]);
        }
        qsort(values, count, sizeof *values, compare);
        assert_int_equal(histogram_percentile(&histogram, 0), values[0]);
        for (unsigned percent = 1; percent <= 100; percent += 9) {
            assert_int_equal(histogram_percentile(&histogram, percent), values[(count * percent + 99) / 100 - 1]);
        }
    }
}

static void prints_a_bar_for_each_power_of_two_that_occurs(void **state)
{
    (void)state;
    memset(&histogram, 0, sizeof histogram);
    histogram_print(&histogram, "load", transcript_begin());
    assert_string_equal(transcript(), "");

    const uint16_t values[] = {0, 128, 255, UINT16_MAX};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        histogram_add(&histogram, values[i]);
    }
    histogram_print(&histogram, "load", transcript_begin());
    assert_string_equal(transcript(), "latency: load n=4 min=0 p50=128 p90=65535 p99=65535 max=65535 cycles\n"
                                      "hist: load       0-1     1 ##########\n"
                                      "hist: load   128-255     2 ####################\n"
                                      "hist: load 32768-65535     1 ##########\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_the_nearest_ranks),
        cmocka_unit_test(prints_a_bar_for_each_power_of_two_that_occurs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
