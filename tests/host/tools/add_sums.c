/* Prints the log on standard input as the probe would today: as format 2, with fresh sums. For logs that a test edits.
 */
#include "lib/base/text.h"
#include "lib/format/log_sum.h"

#include <stdio.h>

#define LINE_BYTES 4096

static struct log_sum sum;

static void print(const char *text)
{
    fputs(text, stdout);
    log_sum_add(&sum, text, strlen(text));
}

int main(void)
{
    char line[LINE_BYTES];
    char sum_line[LOG_SUM_LINE_SIZE];
    while (fgets(line, sizeof line, stdin)) {
        if (text_starts_with(line, "ibsprobe: begin ")) {
            sum = (struct log_sum){0};
        } else if (text_starts_with(line, "ibsprobe: verdict ")) {
            print(log_sum_format(&sum, line, sum_line));
        }
        if (!text_starts_with(line, LOG_SUM_KEY)) {
            print(text_starts_with(line, "format: ") ? "format: 2\n" : line);
        }
        if (sum.due) {
            print(log_sum_format(&sum, NULL, sum_line));
        }
    }
    return 0;
}
