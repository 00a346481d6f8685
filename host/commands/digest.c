#include "host/commands/digest.h"

#include "host/io/scan.h"
#include "lib/base/text.h"

#define NAME_SIZE 160
#define CAP_BITS  32

/* Where one command's values go, and what their names begin with. */
struct namer {
    struct pool *pool;
    struct facts *facts;
    char prefix[NAME_SIZE];
};

static void PRINTF_LIKE(3, 4) add(const struct namer *namer, const char *value, const char *format, ...)
{
    char name[NAME_SIZE];
    text_format(name, sizeof name, "%s", namer->prefix);
    va_list arguments;
    va_start(arguments, format);
    text_vappend(name, sizeof name, format, arguments);
    va_end(arguments);
    facts_add(namer->pool, namer->facts, pool_copy(namer->pool, name), value);
}

static void add_capabilities(const struct namer *namer, uint32_t caps)
{
    char names[CAPS_TEXT_SIZE];
    for (unsigned bit = 0; bit < CAP_BITS; bit++) {
        add(namer, caps & BIT(bit) ? "yes" : "no", "%s", caps_format(1U << bit, names));
    }
}

/* "n=25 min=190", behind a first word that says of what if `titled`. */
static void add_pairs(const struct namer *namer, const char *subject, const char *text, bool titled)
{
    char title[NAME_SIZE] = "";
    char word[NAME_SIZE];
    if (titled) {
        scan_word(&text, title, sizeof title);
    }
    while (scan_word(&text, word, sizeof word)) {
        const char *equals = strchr(word, '=');
        if (equals) {
            add(namer, equals + 1, "%s %s%s%.*s", subject, title, titled ? " " : "", (int)(equals - word), word);
        }
    }
}

/* "200 kept, 0 lost". */
static void add_counts(const struct namer *namer, const char *subject, const char *text)
{
    char count[NAME_SIZE];
    while (scan_word(&text, count, sizeof count) && scan_text(&text, " ")) {
        int length = (int)strcspn(text, ",");
        add(namer, count, "%s %.*s", subject, length, text);
        text += length;
        scan_text(&text, ",");
    }
}

static void add_cost(const struct namer *namer, const char *text)
{
    uint64_t cpu, period, samples;
    char cycles[NAME_SIZE];
    if (scan_decimal(&text, &cpu) && scan_text(&text, " ") && scan_decimal(&text, &period) && scan_text(&text, " ") &&
        scan_decimal(&text, &samples) && scan_word(&text, cycles, sizeof cycles)) {
        add(namer, cycles, "cpu %lu period %lu cycles/sample", cpu, period);
    }
}

static void add_summary_figures(const struct namer *namer, const struct fact *fact)
{
    const char *text = fact->value;
    char first[NAME_SIZE], second[NAME_SIZE];
    if (text_equal(fact->key, "latency")) {
        add_pairs(namer, fact->key, text, true);
    } else if (text_equal(fact->key, "samples") || text_equal(fact->key, "locality")) {
        add_counts(namer, fact->key, text);
    } else if (text_equal(fact->key, "cost")) {
        add_cost(namer, text);
    } else if (!scan_word(&text, first, sizeof first)) {
        return;
    } else if (text_equal(fact->key, "bandwidth")) {
        add(namer, first, "bandwidth MB/s");
    } else if (text_equal(fact->key, "streaming") && scan_text(&text, " of") &&
               scan_word(&text, second, sizeof second)) {
        text_append(first, sizeof first, "/%s", second);
        add(namer, first, "streaming");
    } else if (text_equal(fact->key, "level") && scan_word(&text, second, sizeof second)) {
        add(namer, second, "level %s", skip_blanks(text));
    }
}

/* The CPUs belong to a failure: the same check failing on another core is a change. */
static void add_check(const struct namer *results, const struct namer *figures, const struct check *check)
{
    char cpus[FACTS_TEXT_SIZE];
    char result[FACTS_TEXT_SIZE];
    bool placed = check->mark >= MARK_WARN && *check_cpus_with(check, check->mark, cpus);
    text_format(result, sizeof result, "%s%s%s", mark_name(check->mark), placed ? " on cpu " : "", placed ? cpus : "");
    add(results, result, "%s", check->id);
    foreach (fact, fact, check->facts) {
        if (text_equal(fact->key, "figures") || text_equal(fact->key, "census")) {
            add_pairs(figures, check->id, fact->value, text_equal(fact->key, "census"));
        }
    }
}

/* 1 for the first command of its name in this boot. */
static unsigned ordinal_of(const struct boot *boot, const struct step *step)
{
    unsigned ordinal = 1;
    for (const struct step *earlier = boot->steps.first; earlier != step; earlier = earlier->next) {
        ordinal += text_equal(earlier->name, step->name);
    }
    return ordinal;
}

static void add_step(struct pool *pool, struct digest *digest, const struct step *step, unsigned ordinal)
{
    struct namer results = {pool, &digest->results, ""};
    struct namer figures = {pool, &digest->figures, ""};
    if (ordinal > 1) {
        text_format(results.prefix, NAME_SIZE, "#%u ", ordinal);
        text_format(figures.prefix, NAME_SIZE, "#%u ", ordinal);
    }
    add(&results, step_word(step), "%s", step->name);
    add(&results, step->command, "%s command", step->name);
    foreach (check, check, step->checks) {
        add_check(&results, &figures, check);
    }
    text_append(figures.prefix, NAME_SIZE, "%s ", step->name);
    foreach (fact, fact, step->facts) {
        add_summary_figures(&figures, fact);
    }
}

struct digest digest_of(struct pool *pool, const struct boot *boot)
{
    struct digest digest = {0};
    char text[FACTS_TEXT_SIZE];
    facts_add(pool, &digest.identity, "ibsprobe", boot->version);
    foreach (fact, fact, boot->identity) {
        if (facts_is_first(&boot->identity, fact)) {
            facts_add(pool, &digest.identity, fact->key, facts_join(&boot->identity, fact->key, text));
        }
    }
    add_capabilities(&(struct namer){pool, &digest.capabilities, ""}, boot->caps);
    facts_add(pool, &digest.results, "verdict", boot_word(boot));
    foreach (step, step, boot->steps) {
        add_step(pool, &digest, step, ordinal_of(boot, step));
    }
    return digest;
}
