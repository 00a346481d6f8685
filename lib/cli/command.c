#include "lib/cli/command.h"

#include "lib/base/text.h"
#include "lib/check/check.h"
#include "lib/cli/cpu_list.h"
#include "lib/cli/options.h"
#include "lib/cli/path.h"

#define SEED_DEFAULT 1

struct parser {
    struct command *command;
    struct outcome *outcome;
    unsigned options_given; /* bits numbered by enum option_id */
    unsigned units_given;   /* by enum ibs_unit */
    const char *period;     /* -c, whose range depends on events that may follow it */
};

const char *command_name(enum command_kind kind)
{
    static const char *const names[] = {
        [COMMAND_DEFAULT] = "the default run",
        [COMMAND_INFO] = "info",
        [COMMAND_RECORD] = "record",
        [COMMAND_CHECK] = "check",
        [COMMAND_BENCH] = "bench",
        [COMMAND_LIST] = "list",
        [COMMAND_HELP] = "help",
    };
    return names[kind];
}

static bool parse_kind(const char *word, struct command *command, struct outcome *outcome)
{
    struct choice choice = {.word = span_of(word)};
    for (command->kind = COMMAND_INFO; command->kind <= COMMAND_HELP; command->kind++) {
        if (choice_offer(&choice, command_name(command->kind))) {
            return true;
        }
    }
    return choice_refuse(&choice, "command", outcome);
}

static bool parse_events(struct parser *parser, const char *list)
{
    for (struct span rest = span_of(list); rest.text;) {
        struct ibs_event event;
        if (!event_parse_next(&rest, &event, parser->outcome)) {
            return false;
        }
        if (parser->units_given & BIT(event.unit)) {
            return outcome_set(parser->outcome, VERDICT_ERROR,
                               "%s is given twice, and a CPU has one such unit. Join the terms, or record twice",
                               unit_name(event.unit));
        }
        parser->units_given |= 1U << event.unit;
        parser->command->record.events[event.unit] = event;
    }
    return true;
}

static bool parse_caps(const char *list, uint32_t *caps, struct outcome *outcome)
{
    for (struct span rest = span_of(list); rest.text;) {
        struct choice choice = {.word = span_cut(&rest, ',')};
        size_t i = 0;
        while (i < cap_name_count && !choice_offer(&choice, cap_names[i].name)) {
            i++;
        }
        if (i == cap_name_count) {
            return choice_refuse(&choice, "capability", outcome);
        }
        *caps |= cap_names[i].cap;
    }
    return true;
}

static bool parse_count(enum option_id id, const char *value, uint32_t max, uint32_t *count, struct outcome *outcome)
{
    uint64_t number = 0;
    bool valid = span_number_in(span_of(value), options[id].name, 1, max, &number, outcome);
    *count = (uint32_t)number;
    return valid;
}

static bool set_value(struct parser *parser, enum option_id id, const char *value)
{
    struct command *command = parser->command;
    struct outcome *outcome = parser->outcome;
    switch (id) {
    case OPTION_EVENT:
        return parse_events(parser, value);
    case OPTION_PERIOD:
        parser->period = value;
        return !text_equal(value, "all") ||
               outcome_set(outcome, VERDICT_ERROR, "'all' is no period: -c sets the period, and -C the CPUs");
    case OPTION_SAMPLES:
        return parse_count(id, value, SAMPLES_MAX, &command->record.samples, outcome);
    case OPTION_CPUS:
        return cpu_list_parse(command->cpus = value, outcome);
    case OPTION_OUTPUT:
        return path_valid(command->record.output = value, outcome);
    case OPTION_ONLY:
        return check_ids_valid(command->check.only = value, outcome);
    case OPTION_SKIP:
        return check_ids_valid(command->check.skip = value, outcome);
    case OPTION_WAIVE:
        return check_ids_valid(command->check.waive = value, outcome);
    case OPTION_REPEAT:
        return parse_count(id, value, REPEAT_MAX, &command->check.repeat, outcome);
    case OPTION_SEED:
        return span_number_in(span_of(value), options[id].name, 0, UINT64_MAX, &command->seed, outcome);
    case OPTION_REQUIRE:
        return parse_caps(value, &command->require, outcome);
    default:
        command->then = then_parse(value, outcome);
        return command->then != THEN_UNSET;
    }
}

static bool is_given(const struct parser *parser, enum option_id id)
{
    return parser->options_given & BIT(id);
}

static bool apply_option(struct parser *parser, const struct given_option *given)
{
    if (given->id == OPTION_COUNT || !(options[given->id].commands & BIT(parser->command->kind))) {
        return option_refuse(given->word, parser->command->kind, parser->outcome);
    }
    const struct option *option = &options[given->id];
    if ((option->value == VALUE_NONE) != (given->value == NULL)) {
        return outcome_set(parser->outcome, VERDICT_ERROR, "'%s' %s", option->name,
                           given->value ? "takes no value" : "needs a value");
    }
    if (option->value == VALUE_ONCE && is_given(parser, given->id)) {
        return outcome_set(parser->outcome, VERDICT_ERROR, "'%s' is given twice; a list is joined with commas",
                           option->name);
    }
    parser->options_given |= 1U << given->id;
    return !given->value || set_value(parser, given->id, given->value);
}

static bool set_flags(const struct parser *parser)
{
    struct command *command = parser->command;
    command->trace = is_given(parser, OPTION_TRACE);
    command->record.dump = is_given(parser, OPTION_DUMP);
    command->record.raw = is_given(parser, OPTION_RAW);
    command->record.poll = is_given(parser, OPTION_POLL);
    command->record.overwrite = is_given(parser, OPTION_FORCE);
    command->check.strict = is_given(parser, OPTION_STRICT);
    if (is_given(parser, OPTION_ALL_CPUS)) {
        if (command->cpus) {
            return outcome_set(parser->outcome, VERDICT_ERROR, "'-a' means '-C all'; give either -a or -C");
        }
        command->cpus = "all";
    }
    return true;
}

static bool set_periods(const struct parser *parser)
{
    static const uint32_t defaults[UNIT_COUNT] = {[UNIT_OP] = OP_PERIOD_DEFAULT, [UNIT_FETCH] = FETCH_PERIOD_DEFAULT};
    struct record_options *record = &parser->command->record;
    unsigned units = parser->units_given ? parser->units_given : 1U << UNIT_OP;
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        record->events[unit].unit = unit;
        if (!(units & BIT(unit))) {
            continue;
        }
        struct ibs_event *event = &record->events[unit];
        uint64_t number;
        /* -c is checked even where a term overrides it, but against the range only where it applies. */
        if (parser->period && (!event->period || !span_number(span_of(parser->period), &number)) &&
            !event_set_period(event, span_of(parser->period), parser->outcome)) {
            return false;
        }
        event->period = event->period ? event->period : defaults[unit];
    }
    if (record->events[UNIT_OP].period && record->events[UNIT_FETCH].period && record->samples < UNIT_COUNT) {
        return outcome_set(parser->outcome, VERDICT_ERROR, "-n must be at least 2 for two events, which share it");
    }
    return true;
}

static bool parse_workload(const char *const *words, size_t count, struct command *command, struct outcome *outcome)
{
    if (count && command->kind != COMMAND_RECORD) {
        return outcome_set(outcome, VERDICT_ERROR, "unexpected word '%.*s': %s takes only options%s",
                           SPAN_ARGS(span_of(words[0])), command_name(command->kind),
                           command->kind == COMMAND_CHECK ? ", such as --only IDS" : "");
    }
    return workload_parse(words, count, &command->record.workload, outcome);
}

bool command_parse(char *const *words, size_t count, struct command *command, struct outcome *outcome)
{
    *command = (struct command){.seed = SEED_DEFAULT, .record.samples = SAMPLES_DEFAULT, .check.repeat = 1};
    struct sorted_words sorted;
    options_sort_words(words, count, &sorted);
    if (sorted.wants_help) {
        sorted = (struct sorted_words){.plain = {"help"}, .plain_count = 1};
    }
    if (sorted.plain_count && !parse_kind(sorted.plain[0], command, outcome)) {
        return false;
    }
    struct parser parser = {.command = command, .outcome = outcome};
    for (size_t i = 0; i < sorted.option_count; i++) {
        if (!apply_option(&parser, &sorted.options[i])) {
            return false;
        }
    }
    size_t workload_count = sorted.plain_count && command->kind != COMMAND_HELP ? sorted.plain_count - 1 : 0;
    return set_flags(&parser) && set_periods(&parser) &&
           parse_workload(sorted.plain + 1, workload_count, command, outcome);
}
