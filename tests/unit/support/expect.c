#include "tests/unit/support/expect.h"

#include <stdlib.h>
#include <string.h>

static char *kept;
static size_t kept_length;

static void keep(void *context, const char *text, size_t length)
{
    (void)context;
    char *grown = realloc(kept, kept_length + length + 1);
    if (!grown) {
        abort();
    }
    kept = grown;
    memcpy(kept + kept_length, text, length);
    kept_length += length;
    kept[kept_length] = '\0';
}

const struct out *transcript_begin(void)
{
    static const struct out out = {keep, NULL};
    kept_length = 0;
    keep(NULL, "", 0);
    return &out;
}

const char *transcript(void)
{
    return kept;
}

size_t transcript_count(const char *text)
{
    size_t count = 0;
    for (const char *at = strstr(kept, text); at; at = strstr(at + 1, text)) {
        count++;
    }
    return count;
}

void expect_contains(const char *text, const char *part)
{
    if (!strstr(text, part)) {
        fail_msg("\"%s\" is not in:\n%s", part, text);
    }
}

void expect_outcome(const struct outcome *outcome, enum verdict verdict, const char *part)
{
    if (outcome->verdict != verdict) {
        fail_msg("expected %s \"%s\", got %s \"%s\"", verdict_name(verdict), part, verdict_name(outcome->verdict),
                 outcome->cause);
    }
    expect_contains(outcome->cause, part);
}

size_t expect_narrow_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; lines++) {
        size_t length = strcspn(text, "\n");
        if (length > LINE_COLUMNS) {
            fail_msg("%zu columns: %.*s", length, (int)length, text);
        }
        text += length + (text[length] == '\n');
    }
    return lines;
}
