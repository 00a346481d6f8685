/* Any bytes as a perf.data file: decode and convert do not crash, and agree on whether it is whole. */
#include "tests/fuzz/ibsreport.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < strlen("PERFILE2") || memcmp(data, "PERFILE2", strlen("PERFILE2")) != 0) {
        return 0;
    }
    const char *path = fuzz_file(data, size);
    char *text, *json;
    if (fuzz_run(decode_run, path, NULL, &text) != fuzz_run(convert_run, path, "json", &json)) {
        abort();
    }
    free(text);
    free(json);
    return 0;
}
