/* The serial line and the log, which are standard output. */
#include "lib/base/parse.h"
#include "lib/format/log_sum.h"
#include "tests/sim/board/shape.h"
#include "tests/sim/machine/costs.h"
#include "tests/sim/machine/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct console_state console_state;

static struct log_sum sum;
static uint64_t flushed_bytes;

static bool shows_fail(const char *line)
{
    struct span span = span_of(line);
    return (span_starts_with(span, "not ok ") && !strchr(line, '#')) ||
           (span_starts_with(span, "# alone: ") && strstr(line, " failed on cpu ")) ||
           (span_starts_with(span, "result: ") && strstr(line, " FAIL"));
}

static void put_character(char character)
{
    static char line[LINE_COLUMNS + 1];
    static size_t length;
    unsigned sent = character == '\n' ? 2 : 1;
    putchar_unlocked(character);
    log_sum_add(&sum, &character, 1);
    console_state.bytes += sent;
    board_ns += sent * CHARACTER_NS;
    line[length] = (char)(character == '\n' ? '\0' : character);
    length = character == '\n' ? 0 : min_u64(length + 1, LINE_COLUMNS);
    if (character == '\n' && console_state.stops_at_fail && shows_fail(line)) {
        fflush(stdout);
        _Exit(EXIT_FAILURE);
    }
}

static void put_text(const char *text)
{
    for (; *text; text++) {
        put_character(*text);
    }
}

static void console_write(void *context, const char *text, size_t length)
{
    (void)context;
    for (size_t i = 0; i < length; i++) {
        put_character(text[i]);
        if (text[i] == '\n' && sum.due) {
            put_text(log_sum_format(&sum, NULL, (char[LOG_SUM_LINE_SIZE]){0}));
        }
    }
}

const struct out console = {console_write, NULL};

void console_flush(void)
{
    if (flushed_bytes != console_state.bytes) {
        flushed_bytes = console_state.bytes;
        console_state.flushes++;
        board_ns += FLUSH_NS;
    }
}

void console_print_last_line(const char *text)
{
    put_text(log_sum_format(&sum, text, (char[LOG_SUM_LINE_SIZE]){0}));
    put_text(text);
    put_text("\n");
    console_flush();
}
