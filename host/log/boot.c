#include "host/log/boot.h"

#include "host/io/scan.h"
#include "lib/base/parse.h"
#include "lib/base/text.h"

#define CUT_OFF "CUT OFF"

void facts_add(struct pool *pool, struct facts *facts, const char *key, const char *value)
{
    struct fact *fact = pool_take(pool, sizeof *fact);
    *fact = (struct fact){.key = key, .value = pool_copy(pool, value)};
    LIST_ADD(*facts, fact);
}

static const struct fact *first_with_key(const struct facts *facts, const char *key)
{
    foreach (fact, fact, *facts) {
        if (text_equal(fact->key, key)) {
            return fact;
        }
    }
    return NULL;
}

const char *facts_find(const struct facts *facts, const char *key)
{
    const struct fact *fact = first_with_key(facts, key);
    return fact ? fact->value : "";
}

bool facts_is_first(const struct facts *facts, const struct fact *fact)
{
    return first_with_key(facts, fact->key) == fact;
}

const char *wrap_gap(size_t prefix_length, const char *piece)
{
    return prefix_length + strcspn(piece, " ") == LINE_COLUMNS ? "" : " ";
}

const char *facts_join(const struct facts *facts, const char *key, char text[FACTS_TEXT_SIZE])
{
    size_t length = text_format(text, FACTS_TEXT_SIZE, "%s", "");
    foreach (fact, fact, *facts) {
        if (text_equal(fact->key, key)) {
            length += text_format(text + length, FACTS_TEXT_SIZE - length, "%s%s", length ? " " : "", fact->value);
        }
    }
    return text;
}

const char *mark_name(enum mark mark)
{
    static const char *const names[MARK_COUNT] = {
        [MARK_NONE] = "absent",   [MARK_SKIP] = "skip",   [MARK_PASS] = "pass", [MARK_WARN] = "warn",
        [MARK_WAIVED] = "waived", [MARK_ERROR] = "error", [MARK_FAIL] = "fail", [MARK_UNFINISHED] = "unfinished",
    };
    return names[mark];
}

unsigned check_marks(const struct check *check, uint8_t marks[CPUS_MAX])
{
    unsigned count = 0;
    memset(marks, MARK_NONE, CPUS_MAX);
    foreach (cpu_range, range, check->ranges) {
        enum mark mark = range->mark == MARK_NONE ? check->mark : range->mark;
        bool excused = mark == MARK_FAIL && check->mark == MARK_WAIVED;
        memset(marks + range->first, (int)(excused ? MARK_WAIVED : mark), range->last - range->first + 1);
        count = (unsigned)max_u64(count, range->last + 1);
    }
    return count;
}

unsigned marks_run_end(const uint8_t *marks, unsigned first, unsigned count)
{
    unsigned end = first + 1;
    while (end < count && marks[end] == marks[first]) {
        end++;
    }
    return end;
}

const char *check_cpus_with(const struct check *check, enum mark mark, char text[FACTS_TEXT_SIZE])
{
    uint8_t marks[CPUS_MAX];
    unsigned count = check_marks(check, marks);
    *text = '\0';
    for (unsigned first = 0, end; first < count; first = end) {
        end = marks_run_end(marks, first, count);
        if (marks[first] != mark) {
            continue;
        }
        text_append(text, FACTS_TEXT_SIZE, "%s%u", *text ? "," : "", first);
        if (end - first > 1) {
            text_append(text, FACTS_TEXT_SIZE, "-%u", end - 1);
        }
    }
    return text;
}

size_t check_group_length(const struct check *check)
{
    return strcspn(check->id, ".");
}

bool step_has_word(const struct step *step, const char *word)
{
    for (struct span rest = span_of(step->command); rest.text;) {
        if (span_is(span_cut(&rest, ' '), word)) {
            return true;
        }
    }
    return false;
}

uint64_t step_samples_kept(const struct step *step)
{
    const char *samples = facts_find(&step->facts, "samples");
    uint64_t kept = 0;
    scan_decimal(&samples, &kept);
    return kept;
}

const char *step_word(const struct step *step)
{
    return step->has_result ? verdict_name(step->verdict) : CUT_OFF;
}

const char *boot_word(const struct boot *boot)
{
    if (!boot->has_verdict) {
        return CUT_OFF;
    }
    return boot->damaged ? "DAMAGED" : verdict_name(boot->verdict);
}

enum status verdict_status(enum verdict verdict)
{
    if (verdict == VERDICT_PASS) {
        return STATUS_PASS;
    }
    return verdict == VERDICT_FAIL ? STATUS_FAIL : STATUS_UNDECIDED;
}

enum status boot_status(const struct boot *boot)
{
    return boot->has_verdict && !boot->damaged ? verdict_status(boot->verdict) : STATUS_UNREADABLE;
}

bool machine_is_virtual(const char *machine)
{
    return text_starts_with(machine, VIRTUAL_MACHINE_LABEL);
}
