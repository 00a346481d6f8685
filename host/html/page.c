/* The page as a whole: its verdict, an index of the boots, and each boot's identity and commands. */
#include "host/commands/commands.h"
#include "host/html/html.h"
#include "lib/base/text.h"
#include "lib/version.h"

struct page {
    FILE *file;
    struct source sources[INPUTS_MAX];
    size_t source_count;
    unsigned boot_count;
    const struct boot *worst;
    const char *virtual_machine; /* the label of the first, or NULL */
};

static const char *class_of(enum status status)
{
    static const char *const classes[] = {
        [STATUS_PASS] = "pass", [STATUS_FAIL] = "fail", [STATUS_UNREADABLE] = "error", [STATUS_UNDECIDED] = "warn"};
    return classes[status];
}

static void put_badge(FILE *file, enum status status, const char *word)
{
    markup(file, "<span class=\"badge %s\">%s</span>", class_of(status), word);
}

static void put_name(FILE *file, const struct source *source, const struct boot *boot)
{
    markup(file, "%s", source->name);
    if (source->boots.first != source->boots.last || boot->number > 1) {
        markup(file, ", boot %u", boot->number);
    }
}

static void put_head(const struct page *page)
{
    FILE *file = page->file;
    markup(file,
           "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
           "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
           "<title>ibsprobe: %s%s</title>\n<style>\n",
           boot_word(page->worst), page->virtual_machine ? " (" VIRTUAL_MACHINE_LABEL ")" : "");
    fputs(html_style, file);
    fputs("</style></head>\n<body><h1>AMD IBS validation ", file);
    put_badge(file, boot_status(page->worst), boot_word(page->worst));
    fputs("</h1>\n", file);
    if (page->virtual_machine) {
        markup(file, "<p class=\"virtual\"><b>%s</b>: %s not from silicon.</p>\n", page->virtual_machine,
               page->boot_count > 1 ? "the results marked so are" : "these results are");
    }
}

static void put_index_row(FILE *file, const struct source *source, const struct boot *boot, unsigned page_number)
{
    markup(file, "<tr><td><a href=\"#b%u\">", page_number);
    put_name(file, source, boot);
    fputs("</a></td><td>", file);
    put_badge(file, boot_status(boot), boot_word(boot));
    markup(file, "</td><td>%s<br><small>%s</small></td><td>", facts_find(&boot->identity, "cpu"), boot->machine);
    foreach (step, step, boot->steps) {
        foreach (check, check, step->checks) {
            if (check->mark >= MARK_UNFINISHED) {
                markup(file, "<code>%s</code> ", check->id);
            }
        }
    }
    fputs("</td></tr>\n", file);
}

static void put_capabilities(FILE *file, const struct boot *boot)
{
    char names[CAPS_TEXT_SIZE];
    if (!boot->has_caps) {
        return;
    }
    markup(file, "<h3>Capabilities <code>0x%08x</code></h3>\n<p class=\"caps\">", boot->caps);
    for (size_t i = 0; i < cap_name_count; i++) {
        const char *element = boot->caps & cap_names[i].cap ? "span" : "s";
        markup(file, "<%s title=\"bit %d\">%s</%s> ", element, __builtin_ctz(cap_names[i].cap), cap_names[i].name,
               element);
    }
    if (boot->caps & ~CAPS_KNOWN) {
        markup(file, "<span>%s</span>", caps_format(boot->caps & ~CAPS_KNOWN, names));
    }
    fputs("</p>\n", file);
}

static void put_commands(FILE *file, const struct boot *boot)
{
    static const char *const keys[] = {"warning", "note", "fault", NULL};
    fputs("<h3>Commands</h3>\n<table class=\"commands\">\n", file);
    foreach (step, step, boot->steps) {
        fputs("<tr><td>", file);
        put_badge(file, step->has_result ? verdict_status(step->verdict) : STATUS_UNREADABLE, step_word(step));
        markup(file, "</td><td><code>%s</code> <small>%s</small>", step->command, step->detail);
        if (*step->cause && !text_equal(step->cause, boot->cause)) {
            markup(file, "<br>%s", step->cause);
        }
        html_fact_rows(file, &step->facts, keys);
        fputs("</td></tr>\n", file);
    }
    fputs("</table>\n", file);
    html_fact_rows(file, &boot->remarks, keys);
}

static void put_summary(FILE *file, const struct source *source, const struct boot *boot)
{
    static const char *const keys[] = {"brand",    "vendor",   "cpu",  "microcode", "machine", "board",
                                       "firmware", "topology", "apic", "lvt",       "errata",  NULL};
    fputs("<h2>", file);
    put_badge(file, boot_status(boot), boot_word(boot));
    fputc(' ', file);
    put_name(file, source, boot);
    markup(file, " <small>ibsprobe %s", boot->version);
    if (boot->has_verdict) {
        markup(file, ", skips %lu, warnings %lu", boot->skips, boot->warnings);
    }
    fputs("</small></h2>\n", file);
    if (boot->problems.first) {
        fputs("<div class=\"trouble error\"><b>This log is not whole, so it proves no verdict.</b>\n", file);
        html_fact_lines(file, &boot->problems, "problem");
        fputs("</div>\n", file);
    }
    if (*boot->cause) {
        markup(file, "<p class=\"cause\">%s</p>\n", boot->cause);
    }
    fputs("<div class=\"columns\"><div><h3>Machine</h3>\n", file);
    html_fact_rows(file, &boot->identity, keys);
    fputs("</div><div>\n", file);
    put_commands(file, boot);
    put_capabilities(file, boot);
    fputs("</div></div>\n", file);
}

static void put_boot(FILE *file, const struct source *source, const struct boot *boot, unsigned page_number)
{
    unsigned step_number = 0;
    markup(file, "<section id=\"b%u\">\n", page_number);
    put_summary(file, source, boot);
    foreach (step, step, boot->steps) {
        html_grid(file, step, page_number, ++step_number);
    }
    html_failures(file, boot, page_number);
    foreach (step, step, boot->steps) {
        html_census(file, step);
    }
    foreach (step, step, boot->steps) {
        html_measurements(file, step);
    }
    fputs("</section>\n", file);
}

static void put_each_boot(const struct page *page,
                          void (*put)(FILE *, const struct source *, const struct boot *, unsigned page_number))
{
    unsigned page_number = 0;
    for (size_t i = 0; i < page->source_count; i++) {
        foreach (boot, boot, page->sources[i].boots) {
            put(page->file, &page->sources[i], boot, ++page_number);
        }
    }
}

static void put_page(const struct page *page)
{
    put_head(page);
    if (page->boot_count > 1) {
        fputs(
            "<section><table class=\"index\"><tr><th>log</th><th>verdict</th><th>CPU</th><th>failed checks</th></tr>\n",
            page->file);
        put_each_boot(page, put_index_row);
        fputs("</table></section>\n", page->file);
    }
    put_each_boot(page, put_boot);
    fputs("<footer>Made by ibsreport " IBSPROBE_VERSION "</footer></body></html>\n", page->file);
}

static void count_boots(struct page *page, const struct source *source)
{
    foreach (boot, boot, source->boots) {
        enum status status = boot_status(boot);
        if (!page->worst || status_worse(status, boot_status(page->worst)) != boot_status(page->worst)) {
            page->worst = boot;
        }
        if (!page->virtual_machine && machine_is_virtual(boot->machine)) {
            page->virtual_machine = boot->machine;
        }
        page->boot_count++;
    }
}

bool html_run(const struct options *options, FILE *file, enum status *status)
{
    struct page page = {.file = file, .source_count = options->input_count};
    bool read = true;
    for (size_t i = 0; i < page.source_count; i++) {
        page.sources[i] = options_source(options, i);
        read &= source_read_log(&page.sources[i]);
        count_boots(&page, &page.sources[i]);
        *status = status_worse(*status, source_status(&page.sources[i]));
    }
    if (read && page.worst) {
        put_page(&page);
    }
    for (size_t i = 0; i < page.source_count; i++) {
        source_free(&page.sources[i]);
    }
    return read;
}
