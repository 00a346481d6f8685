#include "lib/ibs/event.h"

#include "lib/ibs/event_name.h"

#define OP    (1U << UNIT_OP)
#define FETCH (1U << UNIT_FETCH)

#define FIELD(name) #name, offsetof(struct ibs_event, name)

static const struct {
    uint32_t cap;
    uint32_t period_min, period_max;
} units[UNIT_COUNT] = {
    [UNIT_OP] = {CAP_OP_SAM, OP_PERIOD_MIN, OP_PERIOD_MAX_EXT},
    [UNIT_FETCH] = {CAP_FETCH_SAM, FETCH_PERIOD_MIN, FETCH_PERIOD_MAX},
};

/* Every term but `period`. Its field in struct ibs_event is a uint32_t if it is a threshold, and otherwise a bool. */
static const struct term {
    const char *name;
    size_t offset;
    unsigned units;
    uint32_t cap;
    uint32_t threshold_max;
    const char *meaning;
} terms[] = {
    {FIELD(cnt_ctl), OP, CAP_OP_CNT, 0, "count dispatched ops, not cycles"},
    {FIELD(l3missonly), OP | FETCH, CAP_ZEN4, 0, "keep only what missed L3"},
    {FIELD(ldlat), OP, CAP_LDLAT, LDLAT_MAX, "keep only loads slower than this many cycles"},
    {FIELD(strmst), OP, CAP_STRMST, 0, "keep only streaming stores"},
    {FIELD(fetchlat), FETCH, CAP_FETCHLAT, FETCHLAT_MAX, "keep only fetches slower than this many cycles"},
    {FIELD(rand_en), FETCH, CAP_FETCH_SAM, 0, "randomise the low 4 bits of the count"},
    {FIELD(exclude_user), OP | FETCH, CAP_BIT63_FILTER, 0, "drop code addresses with bit 63 clear (or //k)"},
    {FIELD(exclude_kernel), OP | FETCH, CAP_BIT63_FILTER, 0, "drop code addresses with bit 63 set (or //u)"},
    {FIELD(swfilt), OP | FETCH, 0, 0, "do those two in software, on any CPU"},
};

static uint32_t term_value(const struct term *term, const struct ibs_event *event)
{
    const void *field = (const char *)event + term->offset;
    return term->threshold_max ? *(const uint32_t *)field : *(const bool *)field;
}

static bool term_set(const struct term *term, struct span text, struct ibs_event *event, struct outcome *outcome)
{
    uint64_t min = term->threshold_max ? LATENCY_STEP : 0;
    uint64_t max = term->threshold_max ? term->threshold_max : 1;
    uint64_t value;
    bool off = span_number(text, &value) && value == 0;
    if (!off && !span_number_in(text, term->name, min, max, &value, outcome)) {
        return false;
    }
    void *field = (char *)event + term->offset;
    if (term->threshold_max) {
        *(uint32_t *)field = (uint32_t)value;
    } else {
        *(bool *)field = value;
    }
    return true;
}

bool event_set_period(struct ibs_event *event, struct span period, struct outcome *outcome)
{
    char what[EVENT_TEXT_SIZE];
    text_format(what, sizeof what, "the period of %s", unit_name(event->unit));
    uint64_t value;
    if (!span_number_in(period, what, units[event->unit].period_min, units[event->unit].period_max, &value, outcome)) {
        return false;
    }
    event->period = (uint32_t)(value - value % PERIOD_STEP);
    return true;
}

static bool parse_term(struct span text, struct ibs_event *event, struct outcome *outcome)
{
    struct choice choice = {.word = span_cut(&text, '=')};
    struct span value = text.text ? span_cut(&text, ',') : span_of("1");
    for (const struct term *term = terms; term < terms + COUNT_OF(terms); term++) {
        if ((term->units & BIT(event->unit)) && choice_offer(&choice, term->name)) {
            return term_set(term, value, event, outcome);
        }
    }
    if (choice_offer(&choice, "period")) {
        return event_set_period(event, value, outcome);
    }
    char what[EVENT_TEXT_SIZE];
    text_format(what, sizeof what, "%s term", unit_name(event->unit));
    return choice_refuse(&choice, what, outcome);
}

static bool parse_terms(struct span list, struct ibs_event *event, struct outcome *outcome)
{
    while (list.text) {
        struct span term = span_cut(&list, ',');
        if (term.length && !parse_term(term, event, outcome)) {
            return false;
        }
    }
    return true;
}

/* Leaves in the hardware's fields only what the hardware is to do. */
static void hand_rest_to_software(struct ibs_event *event)
{
    uint32_t *latency = event->unit == UNIT_OP ? &event->ldlat : &event->fetchlat;
    event->software.latency_excess = *latency % LATENCY_STEP;
    *latency -= event->software.latency_excess;
    if (event->swfilt) {
        event->software.exclude_user = event->exclude_user;
        event->software.exclude_kernel = event->exclude_kernel;
        event->exclude_user = event->exclude_kernel = false;
    }
}

struct ibs_event event_as_asked(const struct ibs_event *event)
{
    struct ibs_event asked = *event;
    uint32_t *latency = event->unit == UNIT_OP ? &asked.ldlat : &asked.fetchlat;
    *latency += *latency ? event->software.latency_excess : 0;
    asked.exclude_user |= event->software.exclude_user;
    asked.exclude_kernel |= event->software.exclude_kernel;
    return asked;
}

bool event_parse_next(struct span *rest, struct ibs_event *event, struct outcome *outcome)
{
    struct span whole = *rest;
    struct span modifiers = span_cut(rest, ',');
    struct span name = span_cut(&modifiers, '/');
    struct span list = {0};
    bool closed = true;
    if (modifiers.text) {
        *rest = span_after(whole, (size_t)(modifiers.text - whole.text));
        list = span_cut(rest, '/');
        closed = rest->text != NULL;
        modifiers = span_cut(rest, ',');
    } else { /* the form without terms: ibs_op or ibs_op:u */
        modifiers = name;
        name = span_cut(&modifiers, ':');
    }
    if (!event_parse_name(name, modifiers, event, outcome)) {
        return false;
    }
    if (!closed) {
        return outcome_set(outcome, VERDICT_ERROR,
                           "the event '%.*s' lacks its closing '/'. Write it with no spaces, as in ibs_op/strmst=1/",
                           SPAN_ARGS(whole));
    }
    if (!parse_terms(list, event, outcome) || !event_parse_modifiers(modifiers, event, outcome)) {
        return false;
    }
    hand_rest_to_software(event);
    return true;
}

bool event_parse(const char *text, struct ibs_event *event, struct outcome *outcome)
{
    struct span rest = span_of(text);
    if (!event_parse_next(&rest, event, outcome)) {
        return false;
    }
    return !rest.text || outcome_set(outcome, VERDICT_ERROR, "'%.*s' is more than one event", SPAN_ARGS(span_of(text)));
}

const char *event_format(const struct ibs_event *event, char text[EVENT_TEXT_SIZE])
{
    text_format(text, EVENT_TEXT_SIZE, "%s/", unit_name(event->unit));
    const char *separator = "";
    struct ibs_event asked = event_as_asked(event);
    for (const struct term *term = terms; term < terms + COUNT_OF(terms); term++) {
        if (term_value(term, &asked)) {
            text_append(text, EVENT_TEXT_SIZE, "%s%s=%u", separator, term->name, term_value(term, &asked));
            separator = ",";
        }
    }
    text_append(text, EVENT_TEXT_SIZE, "/");
    return text;
}

static bool needs(const struct ibs_cpu *cpu, uint32_t cap, const char *what, struct outcome *outcome)
{
    return cpu_has(cpu, cap) || outcome_set(outcome, VERDICT_UNSUPPORTED,
                                            "%s needs the capability %s (CPUID Fn8000_001B EAX bit %d), which this CPU "
                                            "lacks",
                                            what, cap_name(cap), __builtin_ctz(cap));
}

bool event_supported(const struct ibs_event *event, const struct ibs_cpu *cpu, struct outcome *outcome)
{
    if (!needs(cpu, units[event->unit].cap, unit_name(event->unit), outcome)) {
        return false;
    }
    for (const struct term *term = terms; term < terms + COUNT_OF(terms); term++) {
        if (term->cap && term_value(term, event) && !needs(cpu, term->cap, term->name, outcome)) {
            return false;
        }
    }
    char long_period[EVENT_TEXT_SIZE];
    text_format(long_period, sizeof long_period, "a period above %u", OP_PERIOD_MAX);
    return event->period <= OP_PERIOD_MAX || needs(cpu, CAP_OP_CNT_EXT, long_period, outcome);
}

static void list_term(const struct out *out, const struct term *term)
{
    char spelling[EVENT_TEXT_SIZE];
    if (term->threshold_max) {
        text_format(spelling, sizeof spelling, "%s=%u..%u", term->name, LATENCY_STEP, term->threshold_max);
    } else {
        text_format(spelling, sizeof spelling, "%s=1", term->name);
    }
    out_printf(out, "  %-22s %s\n", spelling, term->meaning);
}

void event_list(const struct out *out)
{
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        out_printf(out, "terms of %s/TERM,.../\n", unit_name(unit));
        out_printf(out, "  period=%u..%u\n", units[unit].period_min, units[unit].period_max);
        for (const struct term *term = terms; term < terms + COUNT_OF(terms); term++) {
            if (term->units & BIT(unit)) {
                list_term(out, term);
            }
        }
    }
}
