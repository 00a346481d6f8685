/* What went wrong in a boot, the worst first. */
#include "host/html/html.h"
#include "host/io/scan.h"
#include "lib/base/text.h"

static void put_trouble(FILE *file, const struct check_result *check, unsigned page_number, unsigned command_number)
{
    markup(file, "<article id=\"b%u-%u-%s\" class=\"trouble %s\"><h4><span class=\"badge %s\">%s</span> %s</h4>\n",
           page_number, command_number, check->id, mark_name(check->mark), mark_name(check->mark),
           mark_name(check->mark), check->id);
    if (check->mark == MARK_UNFINISHED) {
        fputs("<p>It began, and the log has no result for it.</p>\n", file);
    }
    html_evidence(file, check->facts.first, NULL);
    fputs("</article>\n", file);
}

static void put_heading_once(FILE *file, bool *headed)
{
    fputs(*headed ? "" : "<h3>Failures and warnings</h3>\n", file);
    *headed = true;
}

static const struct fact *next_failure(const struct fact *fact)
{
    while (fact && !text_equal(fact->key, "failure")) {
        fact = fact->next;
    }
    return fact;
}

/* One of `exercise` runs from its `failure:` line to the next, or to the lines that end the command. */
static const struct fact *put_program(FILE *file, const struct fact *fact)
{
    fputs("<article class=\"trouble fail\"><h4><span class=\"badge fail\">fail</span>", file);
    for (; fact && text_equal(fact->key, "failure"); fact = fact->next) {
        markup(file, " %s", fact->value);
    }
    const struct fact *end = fact;
    while (end && !has_word("failure coverage holes repeats", end->key)) {
        end = end->next;
    }
    fputs("</h4>\n", file);
    html_evidence(file, fact, end);
    fputs("</article>\n", file);
    return end;
}

static void put_command_failures(FILE *file, const struct logged_command *command, bool *headed)
{
    const struct fact *failure = next_failure(command->facts.first);
    if (!failure && *facts_find(&command->facts, "perf") && !text_equal(command->name, "msr")) {
        const char *mark = command->has_result && command->verdict == VERDICT_PASS ? "warn" : "fail";
        put_heading_once(file, headed);
        markup(file, "<article class=\"trouble %s\"><h4><span class=\"badge %s\">%s</span> %s</h4>\n", mark, mark, mark,
               command->text);
        html_fact_rows(file, &command->facts,
                       (const char *const[]){"cpus", "expected", "observed", "record", "ctl2", "rerun", NULL});
        html_record(file, &command->facts);
        fputs("</article>\n", file);
    }
    for (; failure; failure = next_failure(failure)) {
        put_heading_once(file, headed);
        failure = put_program(file, failure);
    }
    html_fact_lines(file, &command->facts, "repeats");
}

void html_failures(FILE *file, const struct boot *boot, unsigned page_number)
{
    bool headed = false;
    foreach (logged_command, command, boot->commands) {
        put_command_failures(file, command, &headed);
    }
    for (enum mark mark = MARK_FAIL; mark >= MARK_WARN; mark--) {
        unsigned command_number = 0;
        foreach (logged_command, command, boot->commands) {
            command_number++;
            foreach (check_result, check, command->checks) {
                if (check->mark == mark) {
                    put_heading_once(file, &headed);
                    put_trouble(file, check, page_number, command_number);
                }
            }
        }
    }
}
