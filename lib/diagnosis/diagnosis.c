#include "lib/diagnosis/diagnosis.h"

#include "lib/base/text.h"
#include "lib/checks/table.h"
#include "lib/result/waiver.h"

#define LINES_MAX      8U
#define CPUS_TEXT_SIZE 60
#define WAIVERS_SIZE   160

struct line {
    struct account account;
    const struct result *result;
    struct cpu_set cpus;
    char waivers[WAIVERS_SIZE];
};

static bool needs_diagnosis(const struct result *result)
{
    return result_ending(result) == ENDING_FAILED && result_is_waivable(result) &&
           result->finding.basis != BASIS_NO_SKIPS;
}

/* A register that does not read back says most, and then records that break a rule which no healthy part breaks. */
static unsigned weight_of(const struct finding *finding)
{
    return finding->read_back ? 3 : !finding->rule ? 0 : rules[finding->rule].one_in ? 1 : 2;
}

static void add_waiver(char list[WAIVERS_SIZE], const char *id)
{
    if (!id_named(id, list) && text_length(list) + text_length(id) + 1 < WAIVERS_SIZE) {
        text_append(list, WAIVERS_SIZE, "%s%s", *list ? "," : "", id);
    }
}

/* False if an earlier result has the same failure. */
static bool begin_line(const struct results *results, const struct result *first, struct line *line)
{
    const struct finding *finding = &first->finding;
    enum rule owner = finding->field ? rule_of_field(finding->field) : finding->rule;

    *line = (struct line){.result = first};
    FOR_EACH_RESULT (other, results, results->line) {
        if (!needs_diagnosis(other) || !result_same_failure(other, first)) {
            continue;
        }
        if (other < first) {
            return false;
        }
        line->result = weight_of(&other->finding) > weight_of(&line->result->finding) ? other : line->result;
        cpu_set_join(&line->cpus, &other->cpus);
        add_waiver(line->waivers, owner ? rules[owner].id : other->finding.id);
    }
    return true;
}

/* Of two bits that are wrong only now and then, the one that is so in more records comes first. */
static bool says_more(const struct account *a, const struct account *b)
{
    return a->certain != b->certain                                                  ? a->certain
           : a->manner != b->manner && !(a->wrong && b->wrong && a->bits && b->bits) ? a->manner < b->manner
                                                                                     : a->wrong > b->wrong;
}

/* Two failures with the same account share a line. */
static bool join(struct line *into, const struct line *line)
{
    const struct account *a = &into->account;
    const struct account *b = &line->account;

    if (!a->field || !accounts_name_same_bits(a, b) || (!a->bits && a->manner != b->manner)) {
        return false;
    }
    into->account = says_more(b, a) ? *b : *a;
    cpu_set_join(&into->cpus, &line->cpus);
    for (struct span rest = span_of(line->waivers); rest.text;) {
        char id[WAIVERS_SIZE];
        struct span item = span_cut(&rest, ',');
        text_format(id, sizeof id, "%.*s", (int)item.length, item.text);
        add_waiver(into->waivers, id);
    }
    return true;
}

static void append_subject(char text[CAUSE_SIZE], const struct account *account, const struct ibs_cpu *ibs)
{
    const struct field_info *field = &fields[account->field];
    const char *reg = field_register(account->field)->name;

    if (account->manner == MANNER_SWAPPED) {
        unsigned low = next_bit(account->bits, 0);
        unsigned high = next_bit(account->bits, low + 1);
        text_append(text, CAUSE_SIZE, "%s bit %u (%s) and bit %u (%s)", reg, low,
                    fields[field_at(ibs, field->reg, low)].name, high, fields[field_at(ibs, field->reg, high)].name);
        return;
    }
    text_append(text, CAUSE_SIZE, "%s", reg);
    if (count_bits(account->bits) == 1) {
        text_append(text, CAUSE_SIZE, " bit %u", next_bit(account->bits, 0));
    } else if (account->bits) {
        text_append(text, CAUSE_SIZE, " mask 0x%lx", account->bits);
    }
    if (field->mask != UINT64_MAX) {
        text_append(text, CAUSE_SIZE, " (%s)", field->name);
    }
}

static void append_manner(char text[CAUSE_SIZE], const struct account *account)
{
    static const char *const words[MANNER_COUNT] = {
        [MANNER_READS_0] = "reads 0 after 1 was written",
        [MANNER_READS_1] = "reads 1 after 0 was written",
        [MANNER_NEVER_1] = "is never 1",
        [MANNER_NEVER_0] = "is never 0",
        [MANNER_WRONGLY_0] = "is 0 where it should be 1",
        [MANNER_WRONGLY_1] = "is 1 where it should be 0",
        [MANNER_FLIPS] = "flips",
        [MANNER_SWAPPED] = "are swapped",
        [MANNER_NEXT_RIP] = "is that of the instruction before the sampled one",
        [MANNER_EARLIER_RIP] = "is that of the instruction after the sampled one",
        [MANNER_STALE] = "is stale, from the record before",
        [MANNER_SHIFTED_UP] = "is shifted left",
        [MANNER_SHIFTED_DOWN] = "is shifted right",
        [MANNER_OFFSET] = "is off by",
        [MANNER_SEVERAL] = "is suspect, since several fields disagree with its instruction at once",
        [MANNER_WRONG] = "is wrong, and no single bit explains that",
    };
    bool is_guess = !account->certain && account->manner < MANNER_SEVERAL;

    text_append(text, CAUSE_SIZE, " %s%s", is_guess ? "may be the cause: it " : "", words[account->manner]);
    if (account->manner == MANNER_OFFSET) {
        bool negative = (int64_t)account->offset < 0;
        text_append(text, CAUSE_SIZE, " %s0x%lx", negative ? "-" : "", negative ? -account->offset : account->offset);
    }
    if (account->wrong) {
        text_append(text, CAUSE_SIZE, ", in %lu of %lu records", account->wrong, account->chances);
    }
}

static void append_conditions(char text[CAUSE_SIZE], uint64_t only_under)
{
    static const char *const leads[CONDITION_COUNT] = {[CONDITION_KIND] = "for instructions of kind",
                                                       [CONDITION_HALF] = "for code in the",
                                                       [CONDITION_PAGES] = "with",
                                                       [CONDITION_TYPE] = "in memory of type",
                                                       [CONDITION_REACH] = "for memory"};
    static const char *const names[CONDITION_COUNT] = {[CONDITION_HALF] = "lower half",
                                                       "upper half",
                                                       [CONDITION_PAGES + PAGES_FIRMWARE] = "firmware's pages",
                                                       [CONDITION_PAGES + PAGES_4K] = "4K pages",
                                                       [CONDITION_PAGES + PAGES_2M] = "2M pages",
                                                       [CONDITION_PAGES + PAGES_1G] = "1G pages",
                                                       [CONDITION_TYPE + MEMORY_WB] = "WB",
                                                       [CONDITION_TYPE + MEMORY_WC] = "WC",
                                                       [CONDITION_TYPE + MEMORY_UC] = "UC",
                                                       [CONDITION_REACH] = "at no known distance",
                                                       "in the own node",
                                                       "in another node",
                                                       "in another socket"};

    for (enum condition first = 0; first < CONDITION_COUNT; first = condition_family_end(first)) {
        uint64_t under = only_under & BITS(condition_family_end(first) - 1, first);
        FOR_EACH_BIT (condition, under) {
            bool leads_off = condition == next_bit(under, 0);
            text_append(text, CAUSE_SIZE, "%s%s %s", leads_off ? ", only " : " or", leads_off ? leads[first] : "",
                        first == CONDITION_KIND ? kind_names[condition] : names[condition]);
        }
    }
}

static void append_cpus(char text[CAUSE_SIZE], const struct results *results, const struct line *line)
{
    const struct check_info *check = check_find(line->result->finding.id);
    struct cpu_set tested = line->cpus;
    char list[CPUS_TEXT_SIZE];

    FOR_EACH_RESULT (other, results, results->line) {
        if (other->finding.status > STATUS_SKIP && other->finding.status != STATUS_BLOCKED &&
            (line->result->of_suite ? text_equal(other->finding.id, line->result->finding.id) : !other->of_suite)) {
            cpu_set_join(&tested, &other->cpus);
        }
    }
    unsigned count = cpu_set_count(&line->cpus);
    cpu_set_format(&line->cpus, list, sizeof list);
    if (count < cpu_set_count(&tested) && line->account.seen_elsewhere) {
        text_append(text, CAUSE_SIZE, ", on cpu %s, and too seldom to fail on others", list);
        return;
    }
    if (count < cpu_set_count(&tested)) {
        text_append(text, CAUSE_SIZE,
                    count == 1 ? ", on cpu %s alone: suspect that core" : ", on cpu %s, and not on the others", list);
        return;
    }
    text_append(text, CAUSE_SIZE, count == 1 ? ", on cpu %s, the only one tested" : ", on every CPU", list);
    if (check && check->source == FROM_WORKLOAD && line->account.manner > MANNER_NEVER_0) {
        text_append(text, CAUSE_SIZE, ": suspect the rule too, which rests on reasoning alone");
    }
}

static void format_line(char text[CAUSE_SIZE], const struct results *results, const struct line *line,
                        const struct ibs_cpu *ibs)
{
    char account[CAUSE_SIZE] = "";

    if (line->account.field) {
        append_subject(account, &line->account, ibs);
        append_manner(account, &line->account);
    } else {
        text_format(account, sizeof account, "%s fails in no field of the record", line->result->finding.id);
    }
    append_conditions(account, line->account.only_under);
    append_cpus(account, results, line);
    text_format(text, CAUSE_SIZE, "%.*s; --waive %s",
                (int)((size_t)CAUSE_SIZE - sizeof "; --waive " - text_length(line->waivers)), account, line->waivers);
}

/* Keeps the lines in order. With no room left, the one that says least goes. Returns how many went. */
static unsigned add_line(struct line lines[LINES_MAX + 1], unsigned *count, const struct line *line)
{
    unsigned at = 0;
    while (at < *count && !join(&lines[at], line)) {
        at++;
    }
    if (at == *count) {
        lines[(*count)++] = *line;
    }
    for (; at && says_more(&lines[at].account, &lines[at - 1].account); at--) {
        struct line other = lines[at];
        lines[at] = lines[at - 1];
        lines[at - 1] = other;
    }
    return *count > LINES_MAX ? (*count)-- - LINES_MAX : 0;
}

void diagnose(const struct results *results, struct tally *const *tallies, const struct ibs_cpu *ibs,
              const struct out *out, char first[CAUSE_SIZE])
{
    struct line lines[LINES_MAX + 1];
    unsigned count = 0;
    unsigned left_out = 0;

    /* The second pass knows the accounts of the first, since the cause of one failure may explain another too. */
    for (unsigned pass = 0; pass < 2; pass++) {
        struct account known[LINES_MAX];
        unsigned known_count = count;
        for (unsigned i = 0; i < count; i++) {
            known[i] = lines[i].account;
        }
        count = left_out = 0;
        FOR_EACH_RESULT (result, results, results->line) {
            struct line line;
            if (needs_diagnosis(result) && begin_line(results, result, &line)) {
                line.account = account_of(&(struct failure){
                    line.result, line.cpus, tallies, results->machine->board.cpu_count, ibs, known, known_count});
                left_out += add_line(lines, &count, &line);
            }
        }
    }
    for (const struct line *line = lines; line < lines + count; line++) {
        char text[CAUSE_SIZE];
        format_line(text, results, line, ibs);
        out_printf(out, "diagnosis: %s\n", text);
        if (!*first) {
            text_format(first, CAUSE_SIZE, "%s", text);
        }
    }
    if (left_out) {
        out_printf(out, "note: %u more failures have no diagnosis line\n", left_out);
    }
}
