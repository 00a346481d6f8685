#include "tests/unit/support/scripts.h"

#include "tests/unit/support/expect.h"

#include <string.h>

const struct script *script_from_bytes(const void *bytes, size_t size, struct outcome *outcome)
{
    static struct script script;
    memset(&script, 0, sizeof script);
    *outcome = (struct outcome){0};
    bool valid = script_read_text(&script, charset_detect(bytes, size), "ibsprobe.cfg", outcome) &&
                 script_finish(&script, outcome);
    assert_int_equal(valid, outcome->verdict == VERDICT_PASS);
    return &script;
}

const struct script *script_from(const char *text)
{
    struct outcome outcome;
    const struct script *script = script_from_bytes(text, strlen(text), &outcome);
    expect_outcome(&outcome, VERDICT_PASS, "");
    return script;
}

const struct script *script_refused(const char *text, const char *part)
{
    struct outcome outcome;
    const struct script *script = script_from_bytes(text, strlen(text), &outcome);
    expect_outcome(&outcome, VERDICT_ERROR, part);
    return script;
}
