/* Results as JUnit XML: a suite for each boot, and a case for each check, each command and the verdict. */
#include "host/commands/commands.h"
#include "host/io/escape.h"
#include "lib/base/text.h"

enum ending {
    ENDING_PASSED,
    ENDING_SKIPPED,
    ENDING_FAILED,
    ENDING_ERROR,
    ENDING_COUNT,
};

struct test_case {
    const char *group;
    const char *name;
    enum ending ending;
    const char *message;
    const struct facts *facts;
};

/* The counts come before the cases, so the cases are gone through twice: first with no file. */
struct suite {
    FILE *file;
    unsigned total;
    unsigned counts[ENDING_COUNT];
};

static const enum ending verdict_endings[VERDICT_COUNT] = {
    [VERDICT_UNSUPPORTED] = ENDING_SKIPPED,
    [VERDICT_ERROR] = ENDING_ERROR,
    [VERDICT_FAIL] = ENDING_FAILED,
};

static void add_case(struct suite *suite, struct test_case test)
{
    static const char *const elements[ENDING_COUNT] = {"system-out", "skipped", "failure", "error"};
    suite->total++;
    suite->counts[test.ending]++;
    if (!suite->file) {
        return;
    }
    markup(suite->file, "    <testcase classname=\"ibsprobe.%s\" name=\"%s\">", test.group, test.name);
    if (test.ending != ENDING_PASSED) {
        markup(suite->file, "<%s message=\"%s\">", elements[test.ending], test.message);
    } else {
        markup(suite->file, "<%s>%s%s", elements[test.ending], test.message, *test.message ? "\n" : "");
    }
    foreach (fact, fact, *test.facts) {
        bool keyed = !text_equal(fact->key, "perf");
        markup(suite->file, "%s%s%s\n", keyed ? fact->key : "", keyed ? ": " : "", fact->value);
    }
    markup(suite->file, "</%s></testcase>\n", elements[test.ending]);
}

static void add_check(struct suite *suite, const struct check *check)
{
    static const enum ending endings[MARK_COUNT] = {
        [MARK_SKIP] = ENDING_SKIPPED, [MARK_WAIVED] = ENDING_SKIPPED, [MARK_UNFINISHED] = ENDING_ERROR,
        [MARK_ERROR] = ENDING_ERROR,  [MARK_FAIL] = ENDING_FAILED,
    };
    char group[LINE_COLUMNS];
    char observed[FACTS_TEXT_SIZE];
    char message[FACTS_TEXT_SIZE] = "";
    const char *reason = *check->remark ? check->remark : facts_join(&check->facts, "observed", observed);
    text_format(group, sizeof group, "%.*s", (int)check_group_length(check), check->id);
    if (check->mark == MARK_WARN || check->mark == MARK_UNFINISHED) {
        text_format(message, sizeof message, "%s%s", mark_name(check->mark), *reason ? ": " : "");
    }
    text_append(message, sizeof message, "%s", reason);
    add_case(suite, (struct test_case){group, check->id, endings[check->mark], message, &check->facts});
}

static void add_step(struct suite *suite, const struct step *step)
{
    char message[FACTS_TEXT_SIZE];
    foreach (check, check, step->checks) {
        add_check(suite, check);
    }
    text_format(message, sizeof message, "%s %s", step_word(step), *step->cause ? step->cause : step->detail);
    enum ending ending = step->has_result ? verdict_endings[step->verdict] : ENDING_ERROR;
    add_case(suite, (struct test_case){"command", step->command, ending, message, &step->facts});
}

static void add_boot(struct suite *suite, const struct boot *boot)
{
    char message[FACTS_TEXT_SIZE];
    foreach (step, step, boot->steps) {
        add_step(suite, step);
    }
    bool trusted = boot_status(boot) != STATUS_UNREADABLE;
    text_format(message, sizeof message, "%s %s", boot_word(boot),
                trusted ? boot->cause : facts_find(&boot->problems, "problem"));
    add_case(suite, (struct test_case){"run", "verdict", trusted ? verdict_endings[boot->verdict] : ENDING_ERROR,
                                       message, trusted ? &boot->remarks : &boot->problems});
}

static void put_counts(FILE *file, const struct suite *suite)
{
    markup(file, " tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n", suite->total,
           suite->counts[ENDING_FAILED], suite->counts[ENDING_ERROR], suite->counts[ENDING_SKIPPED]);
}

static void put_suite(FILE *file, const struct boot *boot)
{
    char text[FACTS_TEXT_SIZE];
    struct suite suite = {0};
    add_boot(&suite, boot);
    markup(file, "  <testsuite name=\"ibsprobe boot %u", boot->number);
    if (machine_is_virtual(boot->machine)) {
        markup(file, " (%s)", boot->machine);
    }
    fputc('"', file);
    put_counts(file, &suite);
    markup(file, "    <properties>\n      <property name=\"version\" value=\"%s\"/>\n", boot->version);
    foreach (fact, fact, boot->identity) {
        if (facts_is_first(&boot->identity, fact)) {
            markup(file, "      <property name=\"%s\" value=\"%s\"/>\n", fact->key,
                   facts_join(&boot->identity, fact->key, text));
        }
    }
    fputs("    </properties>\n", file);
    add_boot(&(struct suite){.file = file}, boot);
    fputs("  </testsuite>\n", file);
}

bool junit_run(const struct options *options, FILE *file, enum status *status)
{
    struct source source = options_source(options, 0);
    if (source_read_log(&source)) {
        struct suite all = {0};
        foreach (boot, boot, source.boots) {
            add_boot(&all, boot);
        }
        fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"ibsprobe\"", file);
        put_counts(file, &all);
        foreach (boot, boot, source.boots) {
            put_suite(file, boot);
        }
        fputs("</testsuites>\n", file);
    }
    *status = source_status(&source);
    source_free(&source);
    return !source.refused;
}
