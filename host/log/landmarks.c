/* Which lines are the probe's, and which of those nothing else could have printed. */
#include "host/io/scan.h"
#include "host/log/parser.h"
#include "lib/base/text.h"
#include "lib/format/raw_writer.h"

#include <ctype.h>

bool scan_verdict(const char **at, enum verdict *verdict)
{
    char word[WORD_SIZE];
    if (scan_word(at, word, sizeof word)) {
        for (*verdict = 0; *verdict < VERDICT_COUNT; ++*verdict) {
            if (text_equal(word, verdict_name(*verdict))) {
                return true;
            }
        }
    }
    return false;
}

const char *scan_verdict_line(const char *text, enum verdict *verdict, uint64_t *skips, uint64_t *warnings)
{
    bool whole = scan_text(&text, VERDICT_TEXT) && scan_verdict(&text, verdict) && scan_text(&text, " skips=") &&
                 scan_decimal(&text, skips) && scan_text(&text, " warnings=") && scan_decimal(&text, warnings);
    return whole ? skip_blanks(text) : NULL;
}

bool line_is_verdict(const char *text)
{
    enum verdict verdict;
    uint64_t count;
    return scan_verdict_line(text, &verdict, &count, &count) != NULL;
}

bool line_is_begin(const char *text)
{
    return scan_text(&text, BEGIN_TEXT) && isdigit((unsigned char)*text);
}

/* Stricter than line_is_ours, because an OS that boots after the probe prints KTAP and `key: value` lines too. */
bool line_is_landmark(const char *text)
{
    uint64_t number;
    uint32_t signature;
    return line_is_begin(text) || line_is_verdict(text) || raw_lines_is_whole(text) ||
           (text_starts_with(text, "cpu: family 0x") && keys_scan_signature(text, &signature)) ||
           (scan_text(&text, "sample: ") && scan_decimal(&text, &number) && scan_text(&text, " cpu "));
}

const char *line_find_landmark(const char *text)
{
    while ((text = strpbrk(text, "icrs")) && !line_is_landmark(text)) {
        text++;
    }
    return text;
}

bool line_is_ours(const char *text)
{
    return text_starts_with(text, "ibsprobe: ") || text_starts_with(text, RAW_PREFIX) ||
           text_starts_with(text, "command: ") || text_starts_with(text, "result: ") || perf_lines_knows(text) ||
           keys_knows(text) || ktap_knows(text);
}
