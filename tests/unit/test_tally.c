/* A long run meets many different wrong fields. Each must go on being held to the bound of its own rule. */
#include "lib/run/tally.h"
#include "tests/unit/support/expect.h"

#define SECOND_FIELDS 20U

static struct tally tally;

static void count_wrong(enum rule rule, enum field field)
{
    static const struct program program = {.name = "loop"};
    tally_without_record(&tally, &(struct job){.program = &program}, 1, 1, (struct mismatch){rule, .field = field});
}

TEST(each_rule_and_a_second_field_of_many_have_a_symptom)
{
    tally = (struct tally){0};
    FOR_EACH_RULE (rule) {
        count_wrong(rule, FIELD_NONE);
    }
    unsigned of_rules = tally.symptom_count;
    for (enum field field = FIELD_NONE + 1; field <= SECOND_FIELDS; field++) {
        count_wrong(RULE_KIND, field);
    }
    assert_int_equal(tally.symptom_count, of_rules + SECOND_FIELDS);
}

TEST(in_a_full_tally_what_a_rule_allows_raises_no_suspicion_under_another)
{
    tally = (struct tally){0};
    count_wrong(RULE_INTERRUPTED, FIELD_NONE);
    for (enum field field = FIELD_NONE; tally.symptom_count < SYMPTOMS_MAX; field++) {
        count_wrong(RULE_KIND, field);
    }
    count_wrong(RULE_INTERRUPTED, FIELD_RIP);
    FOR_EACH_SYMPTOM (symptom, &tally) {
        assert_int_equal(symptom->wrong, symptom->rule == RULE_INTERRUPTED ? 2 : 1);
    }
}
