#include "lib/cli/path.h"

#include "lib/base/parse.h"

/* NULL if there is none. */
static const char *problem_of(struct span path)
{
    for (size_t i = 0; i < path.length; i++) {
        struct span rest = span_after(path, i);
        bool starts_name = i == 0 || is_path_separator(path.text[i - 1]);
        if (starts_name && (span_starts_with(rest, "../") || span_starts_with(rest, "..\\"))) {
            return "it may not go through '..'";
        }
        if (path.text[i] == ':') {
            return "it starts at the root of the boot volume, so it has no 'fs0:' and no other colon";
        }
        for (const char *reserved = "\"*<>?|"; *reserved; reserved++) {
            if (path.text[i] == *reserved) {
                return "FAT allows none of \" * < > ? | in a name";
            }
        }
    }
    if (!path.length || is_path_separator(path.text[path.length - 1])) {
        return "it must end in the name of a file";
    }
    if (span_ends_with(path, ".") || span_ends_with(path, " ")) {
        return "FAT allows no dot or space at the end of a name";
    }
    return NULL;
}

bool path_valid(const char *path, struct outcome *outcome)
{
    struct span span = span_of(path);
    if (span.length > PATH_LENGTH_MAX) {
        return outcome_set(outcome, VERDICT_ERROR, "bad path '%.*s...': the limit is %d characters", SPAN_ARGS(span),
                           PATH_LENGTH_MAX);
    }
    const char *problem = problem_of(span);
    return !problem || outcome_set(outcome, VERDICT_ERROR, "bad path '%s': %s", path, problem);
}
