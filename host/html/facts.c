/* `key: value` lines on the page. */
#include "host/html/html.h"
#include "lib/base/text.h"

/* These keys have a line for each item; under the others, a further line goes on with the same sentence. */
static bool is_list(const char *key)
{
    static const char *const lists[] = {"cpus", "event", "note", "warning", "rate", "fault", "problem", "saved"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (text_equal(key, lists[i])) {
            return true;
        }
    }
    return false;
}

/* With no separator, the lines are joined as they were before the probe wrapped them. */
static void put_values(FILE *file, const struct facts *facts, const char *key, const char *separator)
{
    const char *before = "";
    foreach (fact, fact, *facts) {
        if (text_equal(fact->key, key)) {
            fputs(before, file);
            markup(file, "%s", fact->value);
            before = separator ? separator : wrap_gap(strlen("# : ") + strlen(key), fact->value);
        }
    }
}

void html_fact_rows(FILE *file, const struct facts *facts, const char *const *keys)
{
    fputs("<dl>", file);
    for (; *keys; keys++) {
        if (*facts_find(facts, *keys)) {
            markup(file, "<dt>%s</dt><dd class=\"%s\">", *keys, *keys);
            put_values(file, facts, *keys, is_list(*keys) ? "<br>" : NULL);
            fputs("</dd>\n", file);
        }
    }
    fputs("</dl>\n", file);
}

void html_fact_lines(FILE *file, const struct facts *facts, const char *key)
{
    if (*facts_find(facts, key)) {
        fputs("<pre>", file);
        put_values(file, facts, key, "\n");
        fputs("</pre>\n", file);
    }
}

void html_record(FILE *file, const struct facts *facts)
{
    fputs("<dl class=\"registers\">", file);
    foreach (fact, fact, *facts) {
        if (text_equal(fact->key, "perf")) {
            int label_length = (int)strcspn(fact->value, "\t");
            markup(file, "<dt>%.*s</dt><dd>%s</dd>\n", label_length, fact->value, fact->value + label_length + 1);
        }
    }
    fputs("</dl>\n", file);
}
