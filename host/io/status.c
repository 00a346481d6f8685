#include "host/io/status.h"

#include <stdio.h>

enum exit_status status_worse(enum exit_status a, enum exit_status b)
{
    static const int badness[] = {
        [STATUS_PASS] = 0, [STATUS_UNDECIDED] = 1, [STATUS_FAIL] = 2, [STATUS_UNREADABLE] = 3};
    return badness[a] > badness[b] ? a : b;
}

bool complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("ibsreport: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}
