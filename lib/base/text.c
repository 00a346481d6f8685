#include "lib/base/text.h"

size_t text_length(const char *text)
{
    size_t length = 0;
    while (text[length]) {
        length++;
    }
    return length;
}

bool text_starts_with(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++) {
        if (*text != *prefix) {
            return false;
        }
    }
    return true;
}

bool text_equal(const char *a, const char *b)
{
    return text_starts_with(a, b) && !a[text_length(b)];
}

void text_copy_clean(char *to, size_t size, const char *from, size_t length)
{
    size_t used = 0;
    for (size_t i = 0; i < length && from[i] && used + 1 < size; i++) {
        if (from[i] < ' ' || from[i] > '~') {
            to[used++] = '?';
        } else if (used || from[i] != ' ') {
            to[used++] = from[i];
        }
    }
    while (used && to[used - 1] == ' ') {
        used--;
    }
    to[used] = '\0';
}
