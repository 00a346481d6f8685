#include "lib/board/size.h"

static const struct {
    const char *suffixes[3]; /* the first is the one that is written */
    uint64_t bytes;
} units[] = {{{"G", "GB", "GiB"}, GIB}, {{"M", "MB", "MiB"}, MIB}, {{"K", "KB", "KiB"}, KIB}};

bool size_parse(struct span text, uint64_t *bytes)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        for (size_t j = 0; j < COUNT_OF(units[i].suffixes); j++) {
            if (span_ends_with(text, units[i].suffixes[j])) {
                text.length -= span_of(units[i].suffixes[j]).length;
                return span_number(text, bytes) && !__builtin_mul_overflow(*bytes, units[i].bytes, bytes);
            }
        }
    }
    return span_number(text, bytes);
}

const char *size_format(uint64_t bytes, char text[SIZE_TEXT_SIZE])
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (bytes && bytes % units[i].bytes == 0) {
            text_format(text, SIZE_TEXT_SIZE, "%lu%s", bytes / units[i].bytes, units[i].suffixes[0]);
            return text;
        }
    }
    text_format(text, SIZE_TEXT_SIZE, "%lu", bytes);
    return text;
}
