/* Records as CSV: a row of names, then one row for each. */
#include "host/commands/columns.h"
#include "host/commands/convert.h"
#include "host/io/escape.h"

struct csv_row {
    FILE *file;
    bool names;
    bool begun;
};

static void put_cell(void *context, const char *name, enum cell_kind kind, const char *text)
{
    struct csv_row *row = context;
    if (row->begun) {
        fputc(',', row->file);
    }
    row->begun = true;
    if (row->names || kind != CELL_EMPTY) {
        csv_field(row->file, row->names ? name : text);
    }
}

static void put_row(const struct convert_state *conversion, const struct saved_record *record, bool names)
{
    columns_put(&(struct row){put_cell, &(struct csv_row){.file = conversion->file, .names = names}}, record,
                convert_path(conversion));
    fputc('\n', conversion->file);
}

static void add(struct convert_state *conversion, const struct saved_record *record)
{
    if (!conversion->count) {
        put_row(conversion, record, true);
    }
    put_row(conversion, record, false);
}

const struct converter csv_converter = {.name = "csv", .needs_records = true, .add = add};
