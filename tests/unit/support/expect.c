#include "tests/unit/support/expect.h"

#include <string.h>

static void printed_write(void *context, const char *text, size_t length)
{
    struct printed *printed = context;
    assert_true(strlen(printed->text) + length < sizeof printed->text);
    strncat(printed->text, text, length);
}

const struct out *printed_start(struct printed *printed)
{
    printed->out = (struct out){printed_write, printed};
    printed->text[0] = '\0';
    return &printed->out;
}

void expect_contains(const char *text, const char *part)
{
    if (!strstr(text, part)) {
        fail_msg("\"%s\" lacks \"%s\"", text, part);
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
