#include "lib/commands/record/tally.h"

#include "lib/workload/workload.h"

#define PERMILLE 1000U
#define TENTHS   10U

void tally_add(struct key_tally *tally, uint64_t key, const char *name)
{
    size_t row = 0;
    while (row < tally->row_count && tally->rows[row].key != key) {
        row++;
    }
    if (row == tally->row_count && row < TALLY_ROWS_MAX) {
        tally->rows[tally->row_count++] = (struct tally_row){key, 0, name};
    }
    if (row < tally->row_count) {
        tally->rows[row].count++;
    }
    tally->total++;
}

const char *share_format(uint64_t part, uint64_t whole, char text[SHARE_TEXT_SIZE])
{
    uint64_t permille = (part * PERMILLE + whole / 2) / max_u64(whole, 1);
    text_format(text, SHARE_TEXT_SIZE, "%lu.%lu%%", permille / TENTHS, permille % TENTHS);
    return text;
}

static void tally_sort(struct key_tally *tally)
{
    for (size_t i = 1; i < tally->row_count; i++) {
        struct tally_row moving = tally->rows[i];
        size_t at = i;
        for (; at && tally->rows[at - 1].count < moving.count; at--) {
            tally->rows[at] = tally->rows[at - 1];
        }
        tally->rows[at] = moving;
    }
}

void tally_print(struct key_tally *tally, const char *prefix, const struct image *image, size_t rows_max,
                 const struct out *out)
{
    char percent[SHARE_TEXT_SIZE];
    uint64_t rest = tally->total;
    tally_sort(tally);
    for (size_t i = 0; i < min_u64(tally->row_count, rows_max); i++) {
        const struct tally_row *row = &tally->rows[i];
        char where[SYMBOL_TEXT_SIZE];
        out_printf(out, "%-6s %5lu %6s", prefix, row->count, share_format(row->count, tally->total, percent));
        if (image) {
            out_printf(out, " %s", row->key ? workload_place(image, row->key, where) : "no valid address");
        }
        out_printf(out, "%s%s\n", row->name ? " " : "", row->name ? row->name : "");
        rest -= row->count;
    }
    if (rest) {
        out_printf(out, "%-6s %5lu %6s the rest\n", prefix, rest, share_format(rest, tally->total, percent));
    }
}
