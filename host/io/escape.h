/* Text from a log stays text, whatever it is written into. */
#pragma once

#include "lib/base/out.h"

#include <stdio.h>

/* For HTML and XML: the format is markup, and every argument is escaped. The conversions are those of out_printf. */
void markup(FILE *file, const char *format, ...) PRINTF_LIKE(2, 3);

/* A JSON string, with its quotes. */
void json_string(FILE *file, const char *text);

/* One CSV field, which a spreadsheet will not take for a formula. */
void csv_field(FILE *file, const char *text);
