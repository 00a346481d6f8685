#include "lib/cli/cpu_list.h"

#include "lib/base/parse.h"

struct range {
    uint64_t first, last;
};

static bool names_all(const char *list)
{
    return span_is(span_of(list), "all");
}

/* Takes one `N` or `FIRST-LAST` off the list. False if it is neither. */
static bool next_range(struct span *list, struct range *range)
{
    struct span item = span_cut(list, ',');
    struct span first = span_cut(&item, '-');
    struct span last = item.text ? span_cut(&item, ',') : first;
    return span_number(first, &range->first) && span_number(last, &range->last) && range->first <= range->last;
}

bool cpu_list_parse(const char *list, struct outcome *outcome)
{
    struct range range;
    for (struct span rest = span_of(list); rest.text && !names_all(list);) {
        if (!next_range(&rest, &range)) {
            return outcome_set(outcome, VERDICT_ERROR,
                               "bad CPU list '%.*s'. Allowed: all, or numbers and rising ranges, as in 0,2,8-15",
                               SPAN_ARGS(span_of(list)));
        }
    }
    return true;
}

bool cpu_list_on_board(const char *list, const char *option, const struct board *board, struct outcome *outcome)
{
    struct range range;
    for (struct span rest = span_of(list ? list : "all"); rest.text && next_range(&rest, &range);) {
        if (range.last >= board->cpu_count) {
            return outcome_set(outcome, VERDICT_ERROR, "%s names CPU %lu, but this board has only CPUs 0 to %u", option,
                               range.last, board->cpu_count - 1);
        }
    }
    return true;
}

bool cpu_list_has(const char *list, const struct board *board, unsigned cpu)
{
    if (!list) {
        return cpu == board->boot_cpu;
    }
    if (names_all(list)) {
        return board->cpus[cpu].enabled;
    }
    struct range range;
    for (struct span rest = span_of(list); rest.text && next_range(&rest, &range);) {
        if (cpu >= range.first && cpu <= range.last) {
            return true;
        }
    }
    return false;
}

struct cpu_set cpu_list_set(const char *list, const struct board *board)
{
    struct cpu_set set = {0};
    for (unsigned cpu = 0; cpu < min_u64(board->cpu_count, CPUS_MAX); cpu++) {
        if (cpu_list_has(list, board, cpu)) {
            cpu_set_add(&set, cpu);
        }
    }
    return set;
}

struct cpu_set command_cpus(const struct command *command, enum command_kind kind, const struct board *board)
{
    const char *usual = kind == COMMAND_CHECK || kind == COMMAND_EXERCISE ? "all" : NULL;
    return cpu_list_set(command->cpus ? command->cpus : usual, board);
}
