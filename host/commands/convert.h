/* The formats that `convert` writes. */
#pragma once

#include "host/source.h"

#include <stdio.h>

struct conversion {
    struct source *source;
    FILE *file;
    uint64_t count; /* of the records before this one */
    void *state;    /* the format's own, from the source's pool */
};

struct converter {
    const char *name;
    bool needs_records;
    void (*add)(struct conversion *conversion, const struct record *record);
    void (*end)(struct conversion *conversion); /* may be NULL */
};

extern const struct converter perf_converter, csv_converter, json_converter;
