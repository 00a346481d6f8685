/* Which of a workload's instructions and widths its parameters allow. */
#include "lib/base/text.h"
#include "lib/board/size.h"
#include "lib/workload/type.h"

static bool has_instruction(const struct workload_variant *variant, const char *instruction)
{
    return instruction ? text_equal(variant->instruction, instruction) : (variant->flags & VARIANT_USUAL) != 0;
}

bool variant_matches(const struct workload_variant *variant, const struct workload *workload)
{
    return has_instruction(variant, workload->instruction) &&
           (!workload->width_bytes || workload->width_bytes == variant->width_bytes);
}

uint64_t variant_stride(const struct workload_variant *variant, const struct workload *workload)
{
    return workload->stride ? workload->stride : max_u64(workload->type->default_stride, variant->width_bytes);
}

uint64_t variant_accesses(const struct workload_variant *variant)
{
    return variant->flags & VARIANT_BLOCK ? 1 : ACCESSES_PER_ITERATION;
}

bool variant_fits(const struct workload_variant *variant, const struct workload *workload, struct outcome *outcome)
{
    uint64_t stride = variant_stride(variant, workload);
    if (stride % variant->width_bytes) {
        return outcome_set(outcome, VERDICT_ERROR,
                           "stride=%lu would misalign %s: it must be a multiple of the width, %u bytes", stride,
                           variant->instruction, variant->width_bytes);
    }
    uint64_t least_bytes = stride * variant_accesses(variant);
    if (workload->bytes && workload->bytes < least_bytes) {
        char size[SIZE_TEXT_SIZE];
        char least[SIZE_TEXT_SIZE];
        return outcome_set(outcome, VERDICT_ERROR, "size=%s is too small for a stride of %lu: it must be at least %s",
                           size_format(workload->bytes, size), stride, size_format(least_bytes, least));
    }
    return true;
}

bool variant_is_first(const struct workload_type *type, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (has_instruction(&type->variants[i], type->variants[index].instruction)) {
            return false;
        }
    }
    return true;
}

void variant_list_widths(const struct workload_type *type, const char *instruction, char *text, size_t size)
{
    const char *separator = "";
    for (size_t i = type->variant_count; i--;) {
        if (has_instruction(&type->variants[i], instruction)) {
            text_append(text, size, "%s%u", separator, type->variants[i].width_bytes);
            separator = ", ";
        }
    }
}
