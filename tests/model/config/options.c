/* The KEY=VALUE words of -append and of modelctl. */
#include "tests/model/config/config.h"
#include "tests/model/log.h"

#define DEFAULT_FREE_KIB 1024
#define CAPS_OF_PROFILE  UINT64_MAX
#define LAST_STEPPING    0xF
#define MOST_CCXS        64

struct config config;

static bool set_profile(struct config *into, struct span name, struct outcome *outcome)
{
    struct choice choice = {.word = name};
    for (size_t i = 0; i < profile_count; i++) {
        if (choice_offer(&choice, profiles[i].name)) {
            into->profile = &profiles[i];
            return true;
        }
    }
    return choice_refuse(&choice, "cpu", outcome);
}

static bool set_faults(struct config *into, struct span names, struct outcome *outcome)
{
    while (names.text) {
        struct span name = span_cut(&names, ',');
        if (name.length && !fault_turn_on(into, name))
            return outcome_set(outcome, VERDICT_ERROR, "unknown fault '%.*s'; tests/model/list-faults.sh lists them",
                               SPAN_ARGS(name));
    }
    return true;
}

static bool set_log(struct config *into, struct span what, struct outcome *outcome)
{
    struct choice choice = {.word = what};
    if (choice_offer(&choice, "writes"))
        into->log_writes = true;
    else if (choice_offer(&choice, "poweroff"))
        into->log_at_poweroff = true;
    else
        return choice_refuse(&choice, "log", outcome);
    return true;
}

static bool set_option(struct config *into, struct span value, struct outcome *outcome)
{
    const struct {
        const char *key;
        uint64_t *number, least, most;
    } numbers[] = {
        {"seed", &into->random_state, 0, UINT64_MAX},
        {"caps", &into->caps, 0, UINT32_MAX},
        {"stepping", &into->stepping, 0, LAST_STEPPING},
        {"cpu_with_fault", &into->cpu_with_fault, 0, cpu_count - 1},
        {"op_cycles", &into->op_cycles, 0, UINT8_MAX},
        {"free_kib", &into->free_kib, 0, UINT32_MAX},
        {"watchdog", &into->watchdog_seconds, 0, UINT16_MAX},
        {"ccx", &into->ccxs_per_node, 1, MOST_CCXS},
        {"extensions", &into->extensions, 0, 1},
    };
    struct choice key = {.word = span_cut(&value, '=')};
    if (!value.text)
        return outcome_set(outcome, VERDICT_ERROR, "'%.*s' is not KEY=VALUE", SPAN_ARGS(key.word));
    if (choice_offer(&key, "cpu"))
        return set_profile(into, value, outcome);
    if (choice_offer(&key, "fault"))
        return set_faults(into, value, outcome);
    if (choice_offer(&key, "log"))
        return set_log(into, value, outcome);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (choice_offer(&key, numbers[i].key))
            return span_number_in(value, numbers[i].key, numbers[i].least, numbers[i].most, numbers[i].number, outcome);
    return choice_refuse(&key, "option", outcome);
}

bool options_apply(struct span words)
{
    struct config wanted = {.profile = &profiles[0],
                            .caps = CAPS_OF_PROFILE,
                            .cpu_with_fault = EVERY_CPU,
                            .free_kib = DEFAULT_FREE_KIB,
                            .ccxs_per_node = 1,
                            .extensions = 1};
    struct outcome outcome = {0};
    while (words.text) {
        struct span word = span_cut(&words, ' ');
        if (word.length && !set_option(&wanted, word, &outcome)) {
            log_line("error: %s", outcome.cause);
            return false;
        }
    }
    if (wanted.caps == CAPS_OF_PROFILE)
        wanted.caps = wanted.profile->caps;
    config = wanted;
    return true;
}
