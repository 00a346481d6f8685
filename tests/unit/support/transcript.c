#include "tests/unit/support/transcript.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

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

void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part)) {
        fail_msg("\"%s\" is not in:\n%s", part, text);
    }
}
