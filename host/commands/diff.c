/* What changed from one run to another. */
#include "host/commands/commands.h"
#include "host/commands/digest.h"
#include "lib/base/text.h"

#include <stdlib.h>

#define ABSENT "(absent)"

struct comparison {
    FILE *file;
    const char *heading; /* until it has been printed */
    bool of_figures;
    unsigned threshold_percent;
    unsigned differences;
};

/* A share is a percentage or PART/WHOLE, and its value is in percent. False for what can only be equal or not. */
static bool read_figure(const char *text, double *value, bool *is_share)
{
    char *end;
    *value = strtod(text, &end);
    *is_share = *end == '/' || *end == '%';
    if (*end == '/') {
        double whole = strtod(end + 1, NULL);
        *value = whole > 0 ? *value * PERCENT / whole : -1;
    }
    return text[strspn(text, "0123456789./%")] == '\0' && end != text && *value >= 0;
}

/* A share moves in points, and any other figure in percent of what it was. */
static bool figure_moved(const struct comparison *comparison, const char *before, const char *after, char *move,
                         size_t size)
{
    double earlier, later;
    bool is_share;
    if (!read_figure(before, &earlier, &is_share) || !read_figure(after, &later, &is_share) ||
        (!is_share && earlier == 0)) {
        return true;
    }
    double change = is_share ? later - earlier : (later - earlier) * PERCENT / earlier;
    snprintf(move, size, " (%+.1f%s)", change, is_share ? " points" : "%");
    return (change < 0 ? -change : change) >= comparison->threshold_percent;
}

static void compare_one(struct comparison *comparison, const char *name, const char *before, const char *after)
{
    char move[LINE_COLUMNS] = "";
    if (text_equal(before, after) ||
        (comparison->of_figures && !figure_moved(comparison, before, after, move, sizeof move))) {
        return;
    }
    if (comparison->heading) {
        fprintf(comparison->file, "\n%s\n", comparison->heading);
        comparison->heading = NULL;
    }
    bool fits = strlen(name) + strlen(before) + strlen(after) + strlen(move) + sizeof "  :  ->" <= LINE_COLUMNS;
    fprintf(comparison->file, fits ? "  %s: %s -> %s%s\n" : "  %s:\n       %s\n    -> %s%s\n", name,
            *before ? before : ABSENT, *after ? after : ABSENT, move);
    comparison->differences++;
}

static void compare(struct comparison *comparison, const char *heading, const struct facts *before,
                    const struct facts *after)
{
    comparison->heading = heading;
    foreach (fact, fact, *before) {
        if (facts_is_first(before, fact)) {
            compare_one(comparison, fact->key, fact->value, facts_find(after, fact->key));
        }
    }
    foreach (fact, fact, *after) {
        if (!*facts_find(before, fact->key)) {
            compare_one(comparison, fact->key, "", fact->value);
        }
    }
}

static struct digest introduce(FILE *file, const char *sign, struct source *source)
{
    const struct boot *boot = source->boots.last;
    if (boot != source->boots.first) {
        complain("%s: comparing the last of its %u boots; choose another with --boot", source->name, boot->number);
    }
    fprintf(file, "%s %s, boot %u: %s%s%s\n", sign, source->name, boot->number, boot_word(boot),
            machine_is_virtual(boot->machine) ? ", " : "", machine_is_virtual(boot->machine) ? boot->machine : "");
    return digest_of(&source->pool, boot);
}

static enum status compare_sources(const struct options *options, FILE *file, struct source *earlier,
                                   struct source *later)
{
    struct comparison comparison = {.file = file, .threshold_percent = options->threshold_percent};
    struct digest before = introduce(file, "---", earlier);
    struct digest after = introduce(file, "+++", later);
    compare(&comparison, "identity", &before.identity, &after.identity);
    compare(&comparison, "capabilities", &before.capabilities, &after.capabilities);
    compare(&comparison, "results", &before.results, &after.results);
    comparison.of_figures = true;
    compare(&comparison, "figures", &before.figures, &after.figures);
    if (!comparison.differences) {
        fprintf(file, "\nsame identity, capabilities and results; no figure moved by %u%% or more\n",
                options->threshold_percent);
    }
    if (earlier->problem_count || later->problem_count) {
        return STATUS_UNREADABLE;
    }
    return comparison.differences ? STATUS_FAIL : STATUS_PASS;
}

bool diff_run(const struct options *options, FILE *file, enum status *status)
{
    struct source earlier = options_source(options, 0);
    struct source later = options_source(options, 1);
    bool read = source_read_log(&earlier) && source_read_log(&later);
    if (read) {
        *status = compare_sources(options, file, &earlier, &later);
    }
    source_free(&earlier);
    source_free(&later);
    return read;
}
