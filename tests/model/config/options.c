/* The KEY=VALUE words of -append and of modelctl. */
#include "lib/base/text.h"
#include "tests/model/config/config.h"
#include "tests/model/log.h"

#define DEFAULT_FREE_KIB 1024
#define CAPS_OF_PROFILE  UINT64_MAX
#define DECIMAL          10
#define HEXADECIMAL      16
#define LOWER_CASE       0x20

struct config config;

char *next_word(char **text, char separator)
{
    while (**text == separator)
        (*text)++;
    char *word = *text;
    while (**text && **text != separator)
        (*text)++;
    if (**text)
        *(*text)++ = '\0';
    return *word ? word : NULL;
}

static uint64_t digit_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return (uint64_t)(digit - '0');
    return digit >= 'A' ? (uint64_t)((digit | LOWER_CASE) - 'a' + DECIMAL) : HEXADECIMAL;
}

static bool parse_number(const char *text, uint64_t most, uint64_t *number)
{
    uint64_t base = text_starts_with(text, "0x") ? HEXADECIMAL : DECIMAL;
    text += base == HEXADECIMAL ? 2 : 0;
    *number = 0;
    do {
        if (digit_value(*text) >= base || __builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit_value(*text), number))
            return false;
    } while (*++text);
    return *number <= most;
}

static bool set_profile(struct config *into, const char *name)
{
    char known[LOG_LINE_BYTES] = "";
    for (size_t i = 0; i < profile_count; i++) {
        if (text_equal(name, profiles[i].name)) {
            into->profile = &profiles[i];
            return true;
        }
        text_append(known, sizeof known, " %s", profiles[i].name);
    }
    log_line("error: unknown cpu '%s'; there are:%s", name, known);
    return false;
}

static bool set_faults(struct config *into, char *names)
{
    for (const char *name; (name = next_word(&names, ','));) {
        if (!fault_turn_on(into, name)) {
            log_line("error: unknown fault '%s'; tests/model/list-faults.sh lists them", name);
            return false;
        }
    }
    return true;
}

static bool set_option(struct config *into, const char *key, char *value)
{
    const struct {
        const char *key;
        uint64_t *number, most;
    } numbers[] = {
        {"seed", &into->random_state, UINT64_MAX},  {"caps", &into->caps, UINT32_MAX},
        {"stepping", &into->stepping, 0xF},         {"cpu_with_fault", &into->cpu_with_fault, cpu_count - 1},
        {"op_cycles", &into->op_cycles, UINT8_MAX}, {"free_kib", &into->free_kib, UINT32_MAX},
        {"watchdog", &into->watchdog_seconds, UINT16_MAX},
    };
    if (text_equal(key, "cpu"))
        return set_profile(into, value);
    if (text_equal(key, "fault"))
        return set_faults(into, value);
    if (text_equal(key, "log") && text_equal(value, "writes")) {
        into->log_writes = true;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!text_equal(key, numbers[i].key))
            continue;
        if (parse_number(value, numbers[i].most, numbers[i].number))
            return true;
        log_line("error: %s takes a number from 0 to %lu, not '%s'", key, numbers[i].most, value);
        return false;
    }
    log_line("error: unknown option '%s=%s'", key, value);
    return false;
}

bool options_apply(char *words)
{
    struct config wanted = {
        .profile = &profiles[0], .caps = CAPS_OF_PROFILE, .cpu_with_fault = EVERY_CPU, .free_kib = DEFAULT_FREE_KIB};
    for (char *word; (word = next_word(&words, ' '));) {
        const char *key = next_word(&word, '=');
        if (!set_option(&wanted, key ? key : "", word))
            return false;
    }
    if (wanted.caps == CAPS_OF_PROFILE)
        wanted.caps = wanted.profile->caps;
    config = wanted;
    return true;
}
