#include "lib/checks/check.h"

bool check_is_over(const struct check *check)
{
    return check->result.status == STATUS_SKIP || check->result.status >= STATUS_ERROR;
}

/* Whether the result is now this one's to describe. */
static bool worsen(struct check *check, enum status status, enum grounds grounds)
{
    struct check_result *result = &check->result;
    bool firmer = status == result->status && status > STATUS_PASS && grounds < result->grounds;
    if (status <= result->status && !firmer && !(status == STATUS_SKIP && result->status == STATUS_PASS)) {
        return false;
    }
    result->status = status;
    result->grounds = grounds;
    result->suspect = check->info->suspect;
    result->record.has_sample = false;
    result->field = 0;
    result->found_in = NULL;
    *result->expected = '\0';
    return true;
}

static PRINTF_LIKE(5, 0) bool describe(struct check *check, enum status status, enum grounds grounds,
                                       const char *expected, const char *format, va_list arguments)
{
    if (worsen(check, status, grounds)) {
        text_format(check->result.expected, sizeof check->result.expected, "%s", expected);
        text_vformat(check->result.observed, sizeof check->result.observed, format, arguments);
    }
    return false;
}

/* What rests on an SRAT with a wrong checksum may only warn. */
static enum status when_broken(const struct check *check)
{
    const struct window *data = &check->current.job.data[0];
    bool placed = data->physical - check->memory.other_socket.region.physical < FAR_BYTES;
    bool doubtful = placed && check_board(check)->nodes_doubtful;
    return check->info->kind == KIND_RULE && !doubtful ? STATUS_FAIL : STATUS_WARN;
}

bool check_skip(struct check *check, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(check, STATUS_SKIP, GROUNDS_SETTLED, "", format, arguments);
    va_end(arguments);
    return false;
}

bool check_wrong(struct check *check, const char *expected, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(check, when_broken(check), GROUNDS_FACT, expected, format, arguments);
    va_end(arguments);
    return false;
}

bool check_unlikely(struct check *check, const char *expected, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(check, when_broken(check), GROUNDS_CHANCE, expected, format, arguments);
    va_end(arguments);
    return false;
}

bool check_dead(struct check *check, const char *expected, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(check, STATUS_FAIL, GROUNDS_CHANCE, expected, format, arguments);
    va_end(arguments);
    return false;
}

bool check_field(struct check *check, enum field field, const struct field_result *result,
                 const struct check_info *found_in)
{
    if (result->state == FIELD_HOLDS) {
        return true;
    }
    if (worsen(check, result->state == FIELD_FAILS ? STATUS_FAIL : STATUS_ONCE, GROUNDS_SETTLED)) {
        wrong_record_expected(&result->shown, check->result.expected);
        wrong_record_observed(result, check->result.observed);
        check->result.suspect = field_rules[field].suspect ? field_rules[field].suspect : check->info->suspect;
        check->result.record = result->shown;
        check->result.field = FIELD_BIT(field);
        check->result.one_in = result->judged / max_u64(result->wrong, 1);
        check->result.found_in = found_in;
    }
    return false;
}

bool check_outcome(struct check *check, const struct outcome *outcome)
{
    if (outcome->verdict == VERDICT_PASS) {
        return true;
    }
    if (outcome->verdict == VERDICT_UNSUPPORTED) {
        return check_skip(check, "%s", outcome->cause);
    }
    struct check_result *result = &check->result;
    if (worsen(check, outcome->verdict == VERDICT_FAIL ? STATUS_FAIL : STATUS_ERROR, GROUNDS_SETTLED)) {
        text_format(result->expected, sizeof result->expected, "%s",
                    outcome->verdict == VERDICT_FAIL ? "a CPU that answers, and a unit that starts and stops" : "");
        text_format(result->observed, sizeof result->observed, "%s", outcome->cause);
        result->suspect = NULL; /* the driver names its own */
    }
    return false;
}

void check_figure(struct check *check, const char *format, ...)
{
    char *figures = check->result.figures;
    va_list arguments;
    text_append(figures, FIGURES_SIZE, "%s", *figures ? " " : "");
    va_start(arguments, format);
    text_vappend(figures, FIGURES_SIZE, format, arguments);
    va_end(arguments);
}

bool check_meet(struct check *check)
{
    struct check *partner = check->partner;
    struct barrier *barrier = !partner                          ? &check->suite->barrier
                              : partner->number < check->number ? &partner->pair
                                                                : &check->pair;
    return barrier_wait(barrier, check->cpu) || check_skip(check, "another CPU did not come to the barrier");
}
