#include "lib/report/screen.h"

#include "lib/base/text.h"
#include "lib/report/banner.h"
#include "lib/version.h"

#define TITLE_COLUMNS  9
#define TEXT_COLUMNS   (LINE_COLUMNS - sizeof "| " + 1 - TITLE_COLUMNS)
#define GROUPS_PER_ROW 4U
#define GROUP_COLUMNS  (TEXT_COLUMNS / GROUPS_PER_ROW)
#define BUILD_DIGITS   12
#define FAILURE_ROWS   3U
#define UNTESTED_ROWS  2U
#define CPUS_TEXT_SIZE 32
#define ELLIPSIS       "..."
#define MSR_MARK       " --msr"

struct rows {
    const struct screen *screen;
    unsigned left; /* before the last one, which names the log */
};

/* Wraps `text` beside its title in at most `rows_max` rows, and marks a cut. */
static void print_item(struct rows *rows, const char *title, const char *text, unsigned rows_max)
{
    for (unsigned room = (unsigned)min_u64(rows_max, rows->left); *text && room; room--, rows->left--) {
        size_t length = text_line_length(text, TEXT_COLUMNS);
        bool cut = room == 1 && text[length];
        length = cut ? text_line_length(text, TEXT_COLUMNS - text_length(ELLIPSIS)) : length;
        out_printf(rows->screen->out, "| %-*s%.*s%s\n", TITLE_COLUMNS, title, (int)length, text, cut ? ELLIPSIS : "");
        text += length + (text[length] == ' ' || text[length] == '\n');
        title = "";
    }
}

/* Each row is painted by itself, since a console that scrolls fills the new row with the colour of the moment. */
static void print_banner(const struct screen *screen)
{
    static const enum paint paints[VERDICT_COUNT] = {[VERDICT_PASS] = PAINT_GOOD,
                                                     [VERDICT_UNSUPPORTED] = PAINT_NEITHER,
                                                     [VERDICT_ERROR] = PAINT_BAD,
                                                     [VERDICT_FAIL] = PAINT_BAD};
    enum verdict verdict = screen->outcome->verdict;
    for (unsigned row = 0; row < BANNER_ROWS; row++) {
        out_text(screen->out, "|");
        screen->paint(paints[verdict]);
        banner_print_row(screen->out, verdict_name(verdict), row, LINE_COLUMNS - 1);
        screen->paint(PAINT_PLAIN);
        out_text(screen->out, "\n");
    }
}

static void print_machine(struct rows *rows)
{
    const struct identity *identity = rows->screen->identity;
    const struct ibs_cpu *cpu = &rows->screen->machine->ibs;
    char text[CAUSE_SIZE];
    text_format(text, sizeof text, "%s, %s", identity->brand, generation_name(cpu->generation));
    print_item(rows, "part", text, 1);
    text_format(text, sizeof text, "cpuid 0x%08x, stepping %u, microcode 0x%08x, caps 0x%x", cpu->signature,
                cpu->stepping, identity->microcode, cpu->caps);
    print_item(rows, "", text, 1);
    bool labelled = identity->label && *identity->label;
    text_format(text, sizeof text, "%s%s%s", labelled ? identity->label : "", labelled ? ": " : "", identity->board);
    print_item(rows, "board", text, 1);

    /* The version and the date stand last, and matter most. */
    size_t length = text_length(identity->firmware);
    bool cut = length > TEXT_COLUMNS;
    text_format(text, sizeof text, "%s%s", cut ? ELLIPSIS : "",
                identity->firmware + (cut ? length - TEXT_COLUMNS + text_length(ELLIPSIS) : 0));
    print_item(rows, "firmware", text, 1);
}

static void print_covered(struct rows *rows)
{
    const struct cpu_set *covered = &rows->screen->overview->covered;
    char list[CPUS_TEXT_SIZE];
    char text[CAUSE_SIZE];
    text_format(text, sizeof text, "%u of %u covered", cpu_set_count(covered), rows->screen->machine->board.cpu_count);
    if (cpu_set_count(covered)) {
        text_append(text, sizeof text, ": %s", cpu_set_format(covered, list, sizeof list));
    }
    print_item(rows, "CPUs", text, 1);
}

/* The worst that happened in the group. */
static void format_group(const struct group_overview *group, char text[GROUP_COLUMNS])
{
    const struct {
        unsigned count;
        const char *word;
    } results[] = {{group->failed, "FAIL"},
                   {group->waived, "waived"},
                   {group->warned, "warn"},
                   {group->passed, "ok"},
                   {group->skipped, "skip"}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(results) && !results[i].count) {
        i++;
    }
    text_format(text, GROUP_COLUMNS, "%s %u %s", group->name, results[i].count, results[i].word);
}

static void print_groups(struct rows *rows)
{
    const struct screen *screen = rows->screen;
    for (unsigned i = 0; i < screen->overview->group_count; i++) {
        const struct group_overview *group = &screen->overview->groups[i];
        char text[GROUP_COLUMNS];
        format_group(group, text);
        if (i % GROUPS_PER_ROW == 0) {
            out_printf(screen->out, "| %-*s", TITLE_COLUMNS, i ? "" : "groups");
            rows->left--;
        }
        if (group->failed) {
            screen->paint(PAINT_BAD);
        }
        out_text(screen->out, text);
        if (group->failed) {
            screen->paint(PAINT_PLAIN);
        }
        if ((i + 1) % GROUPS_PER_ROW && i + 1 < screen->overview->group_count) {
            out_printf(screen->out, "%*s", (int)(GROUP_COLUMNS - text_length(text)), "");
        } else {
            out_text(screen->out, "\n");
        }
    }
}

static bool same_cpus(const struct failure_overview *a, const struct failure_overview *b)
{
    return memcmp(&a->cpus, &b->cpus, sizeof a->cpus) == 0;
}

/* Failures on the same CPUs stand together, after those CPUs, so that a cut takes only names. */
static void print_failures(struct rows *rows, unsigned rows_max)
{
    const struct overview *overview = rows->screen->overview;
    const struct failure_overview *end = overview->failures + min_u64(overview->failure_count, OVERVIEW_FAILURES_MAX);
    char text[CAUSE_SIZE] = "";
    for (const struct failure_overview *first = overview->failures; first < end; first++) {
        const struct failure_overview *same = overview->failures;
        while (!same_cpus(same, first)) {
            same++;
        }
        if (same != first) {
            continue;
        }
        char list[CPUS_TEXT_SIZE];
        unsigned count = cpu_set_count(&first->cpus);
        text_append(text, sizeof text, "%s", *text ? "; " : "");
        if (count) {
            text_append(text, sizeof text, "on CPU%s %s: ", count > 1 ? "s" : "",
                        cpu_set_format(&first->cpus, list, sizeof list));
        }
        for (; same < end; same++) {
            if (same_cpus(same, first)) {
                text_append(text, sizeof text, "%s%s", same == first ? "" : " ", same->id);
            }
        }
    }
    if (overview->failure_count > OVERVIEW_FAILURES_MAX) {
        text_append(text, sizeof text, "; and more");
    }
    print_item(rows, "failed", text, rows_max);
}

static void print_results(struct rows *rows)
{
    const struct screen *screen = rows->screen;
    print_covered(rows);
    print_groups(rows);
    char caps[CAPS_TEXT_SIZE];
    const char *untested = screen->overview->checked
                               ? caps_format(screen->machine->ibs.caps & ~screen->overview->tested_caps, caps)
                               : "everything: no check has run";
    print_item(rows, "untested", untested, screen->overview->failure_count ? 1 : UNTESTED_ROWS);
    print_failures(rows, FAILURE_ROWS);
    print_item(rows, "cause", screen->outcome->cause, SCREEN_ROWS);
}

void screen_print(const struct screen *screen)
{
    print_banner(screen);
    if (screen->machine) {
        struct rows rows = {screen, SCREEN_ROWS - BANNER_ROWS - 1};
        print_machine(&rows);
        print_results(&rows);
        for (; rows.left; rows.left--) {
            out_text(screen->out, "|\n");
        }
    }
    char build[BUILD_TEXT_SIZE];
    char text[CAUSE_SIZE];
    text_format(text, sizeof text, "%s, by %s build %.*s%s", screen->log_path ? screen->log_path : "not saved",
                IBSPROBE_VERSION, BUILD_DIGITS, identity_build(screen->identity, build),
                screen->waits ? ". Enter leaves" : "");
    print_item(&(struct rows){screen, 1}, "log", text, 1);
}

const char *screen_verdict_line(const struct outcome *outcome, const struct identity *identity, bool changed_registers,
                                char line[VERDICT_LINE_SIZE])
{
    text_format(line, VERDICT_LINE_SIZE, "ibsprobe: verdict %s skips=%u warnings=%u", verdict_name(outcome->verdict),
                outcome->skips, outcome->warnings);
    if (identity->virtual_machine) {
        text_append(line, VERDICT_LINE_SIZE, " " VIRTUAL_MACHINE_LABEL " %s", identity->hypervisor);
    }
    if (changed_registers) {
        line[LINE_COLUMNS - text_length(MSR_MARK)] = '\0'; /* the hypervisor's name yields; `machine:` has it whole */
        text_append(line, VERDICT_LINE_SIZE, MSR_MARK);
    }
    return line;
}
