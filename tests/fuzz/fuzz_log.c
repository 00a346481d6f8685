/* Any bytes as a log: no command crashes, all agree on the verdict, and none of the log's text becomes markup. */
#include "tests/fuzz/ibsreport.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size);
    char *page, *junit, *rest;
    enum status status = fuzz_run(html_run, path, NULL, &page);
    if (fuzz_run(junit_run, path, NULL, &junit) != status || strstr(page, "<script") || strstr(junit, "<script")) {
        abort();
    }
    if (status == STATUS_PASS && (strstr(junit, "<failure") || strstr(junit, "<error"))) {
        abort();
    }
    if (fuzz_run(diff_run, path, NULL, &rest) == STATUS_FAIL) {
        abort();
    }
    free(page);
    free(junit);
    free(rest);

    static const char *const formats[] = {"perf", "csv", "json"};
    fuzz_run(size % 4 == 3 ? decode_run : convert_run, path, formats[size % 4 % COUNT_OF(formats)], &rest);
    free(rest);
    return 0;
}
