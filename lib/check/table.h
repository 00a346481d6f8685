/* Every check, in the order in which they run. */
#pragma once

#include "lib/check/row.h"

extern const struct check_group setup_group, count_group, op_group, mem_group, branch_group, strmst_group, filter_group,
    fetch_group, cpus_group;

extern const struct check_group *const check_groups[];
extern const size_t check_group_count;

/* The check at this place in the whole table, or NULL past its end. */
const struct check *check_at(size_t index);

/* Whether a comma-separated list, which may be NULL, holds the check's id or its group. */
bool check_listed(const struct check *check, const char *list);

const char *check_kind_name(enum check_kind kind);
const char *check_source_name(enum check_source source);

/* The capabilities and the generation that the check needs, or "IBS" for none. Returns `text`. */
const char *check_needs_format(const struct check *check, char text[CAPS_TEXT_SIZE]);
