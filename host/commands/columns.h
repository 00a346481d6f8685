/* A record as named values: a row of CSV, or an object of JSON. docs/ibsreport.md lists them. */
#pragma once

#include "host/results/source.h"

enum cell_kind {
    CELL_EMPTY, /* the input lacks it, or it does not apply to this record */
    CELL_NUMBER,
    CELL_TEXT, /* also a 64-bit value in hex, which would lose digits as a number */
};

struct row {
    void (*put)(void *context, const char *name, enum cell_kind kind, const char *text);
    void *context;
};

/* Puts every column, in the same order for every record. A `path` adds the last. */
void columns_put(const struct row *row, const struct saved_record *record, const char *path);
