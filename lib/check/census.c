#include "lib/check/census.h"

#include "lib/check/terms.h"

void observe_census(const struct evidence *trials, size_t count, struct finding *finding)
{
    static const char *const columns[] = {[MEMORY_WB] = "wb", [MEMORY_WC] = "wc", [MEMORY_UC] = "uc"};
    for (const struct evidence *cell = trials; cell < trials + count; cell++) {
        enum memory_type column = cell->trial->memory;
        if (!cell->left_out) {
            text_append(finding->census, sizeof finding->census, "%s %s=%zu/%zu%s",
                        column == MEMORY_WB ? cell->trial->label : "", columns[column],
                        evidence_count(cell, &streaming_flag), cell->count, column == MEMORY_UC ? "\n" : "");
        }
    }
}

void observe_streaming_status(const struct evidence *trials, size_t count, struct finding *finding)
{
    static const struct field source = {"DataSrc", REGISTER_BITS(op.data2, OP_DATA2_DATA_SRC_LOW)};
    static const struct field *const fields[] = {&dc_miss, &l2_miss, &wc_access, &source, &miss_latency};
    (void)count;

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        finding_figure(finding, "%s=%zu/%zu", fields[i]->name, evidence_count(&trials[0], fields[i]), trials[0].count);
    }
    finding_figure(finding, "StrmSt_left_over=%zu/%zu", evidence_count(&trials[1], &streaming_flag), trials[1].count);
    finding_figure(finding, "records_with_l3missonly=%zu", trials[2].count);
}
