#include "lib/check/table.h"

#include "lib/base/text.h"
#include "lib/check/check.h"

#define ID_COLUMNS 18

const struct check_group *const check_groups[] = {
    &setup_group,
};
const size_t check_group_count = COUNT_OF(check_groups);

const struct check *check_at(size_t index)
{
    for (size_t group = 0; group < check_group_count; group++) {
        if (index < check_groups[group]->count) {
            return &check_groups[group]->checks[index];
        }
        index -= check_groups[group]->count;
    }
    return NULL;
}

static size_t item_length(const char *item)
{
    size_t length = 0;
    while (item[length] && item[length] != ',') {
        length++;
    }
    return length;
}

static const char *next_item(const char *item)
{
    item += item_length(item);
    return *item ? item + 1 : NULL;
}

static bool item_names(const char *item, const struct check *check)
{
    size_t length = item_length(item);
    return length <= text_length(check->id) && memcmp(item, check->id, length) == 0 &&
           (check->id[length] == '\0' || check->id[length] == '.');
}

bool check_listed(const struct check *check, const char *list)
{
    for (const char *item = list; item; item = next_item(item)) {
        if (item_names(item, check)) {
            return true;
        }
    }
    return false;
}

static bool item_known(const char *item)
{
    for (size_t i = 0; check_at(i); i++) {
        if (item_names(item, check_at(i))) {
            return true;
        }
    }
    return false;
}

/* The checks of the group that `item` begins with, or else the groups. */
static void list_choices(const char *item, char *text, size_t size)
{
    text_format(text, size, "the groups are");
    for (size_t i = 0; i < check_group_count; i++) {
        const struct check_group *group = check_groups[i];
        if (text_starts_with(item, group->name)) {
            text_format(text, size, "the checks of %s are", group->name);
            for (size_t row = 0; row < group->count; row++) {
                text_append(text, size, " %s", group->checks[row].id + text_length(group->name) + 1);
            }
            return;
        }
        text_append(text, size, " %s", group->name);
    }
}

bool check_ids_valid(const char *list, struct outcome *outcome)
{
    for (const char *item = list; item; item = next_item(item)) {
        if (!item_known(item)) {
            char choices[CAUSE_SIZE];
            list_choices(item, choices, sizeof choices);
            return outcome_set(outcome, VERDICT_ERROR, "'%.*s' is neither a check nor a group; %s (see `list`)",
                               (int)min_u64(item_length(item), LINE_COLUMNS), item, choices);
        }
    }
    return true;
}

const char *check_kind_name(enum check_kind kind)
{
    static const char *const names[] = {
        [KIND_RULE] = "rule",
        [KIND_TREND] = "trend",
        [KIND_OBSERVATION] = "observation",
    };
    return names[kind];
}

const char *check_source_name(enum check_source source)
{
    static const char *const names[] = {
        [FROM_REGISTERS] = "AMD PPR", [FROM_LINUX] = "Linux",  [FROM_ZEN6] = "Zen 6 patches",
        [FROM_WORKLOAD] = "workload", [FROM_NOWHERE] = "open",
    };
    return names[source];
}

const char *check_needs_format(const struct check *check, char text[CAPS_TEXT_SIZE])
{
    text_format(text, CAPS_TEXT_SIZE, "%s", check->needs ? "" : "IBS");
    for (uint32_t caps = check->needs; caps; caps &= caps - 1) {
        text_append(text, CAPS_TEXT_SIZE, "%s%s", *text ? " " : "", cap_name(caps));
    }
    if (check->since != GENERATION_OTHER) {
        text_append(text, CAPS_TEXT_SIZE, ", %s on", generation_name(check->since));
    }
    return text;
}

void check_list(const struct out *out)
{
    out_text(out, "checks (id, kind, source, needs; then the claim):\n");
    for (size_t i = 0; check_at(i); i++) {
        const struct check *check = check_at(i);
        char needs[CAPS_TEXT_SIZE];
        out_printf(out, "  %-*s%s; %s; %s\n", ID_COLUMNS, check->id, check_kind_name(check->kind),
                   check_source_name(check->source), check_needs_format(check, needs));
        out_wrapped(out, "      ", check->claim);
    }
}
