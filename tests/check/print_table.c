/* Prints the table of checks for write-docs.sh, with tabs: group, subject, id, kind, source, needs, kernels, claim. */
#include "lib/base/text.h"
#include "lib/check/table.h"

#include <stdio.h>

static bool kernel_is_new(const struct check *check, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (text_equal(check->trials[i].kernel, check->trials[index].kernel)) {
            return false;
        }
    }
    return true;
}

static void print_row(const struct check_group *group, const struct check *check)
{
    char needs[CAPS_TEXT_SIZE];
    printf("%s\t%s\t%s\t%s\t%s\t%s", group->name, group->subject, check->id, check_kind_name(check->kind),
           check_source_name(check->source), check_needs_format(check, needs));
    if (check->spoiled_by) {
        printf("; no erratum %s", erratum_find(check->spoiled_by)->id);
    }
    printf("\t");
    for (size_t i = 0; i < check->trial_count; i++) {
        if (kernel_is_new(check, i)) {
            printf("%s`%s`", i ? " " : "", check->trials[i].kernel);
        }
    }
    printf("\t%s\n", check->claim);
}

int main(void)
{
    for (size_t group = 0; group < check_group_count; group++) {
        for (size_t row = 0; row < check_groups[group]->count; row++) {
            print_row(check_groups[group], &check_groups[group]->checks[row]);
        }
    }
    return 0;
}
