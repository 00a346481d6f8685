/* Reads WORKLOAD [KEY=VALUE...], in any letter case. */
#include "lib/base/text.h"
#include "lib/board/size.h"
#include "lib/workload/names.h"

/* No valid word is this long, so one that had to be cut is refused. */
#define WORD_SIZE 48
#define LIST_SIZE 240

/* One KEY=VALUE. */
struct setting {
    const char *word; /* as it was typed */
    char key[WORD_SIZE];
    const char *value; /* NULL without an '=' */
};

/* False if the word is too long. */
static bool split(const char *word, struct setting *setting)
{
    *setting = (struct setting){.word = word};
    for (size_t i = 0; word[i]; i++) {
        if (i + 1 == WORD_SIZE) {
            return false;
        }
        if (word[i] == '=' && !setting->value) {
            setting->value = &setting->key[i + 1];
        } else {
            setting->key[i] = (char)(word[i] >= 'A' && word[i] <= 'Z' ? word[i] - 'A' + 'a' : word[i]);
        }
    }
    return true;
}

static bool refuse(const struct setting *setting, const char *allowed, struct outcome *outcome)
{
    return outcome_set(outcome, VERDICT_ERROR, "bad value in '%s': %s takes %s", setting->word, setting->key, allowed);
}

static bool parse_name(const struct setting *setting, const struct names *names, size_t *index, struct outcome *outcome)
{
    char allowed[LIST_SIZE] = "";
    names_list(names, UINT64_MAX, allowed, sizeof allowed);
    *index = names_find(names, setting->value);
    return *index < names->count || refuse(setting, allowed, outcome);
}

static bool parse_bytes(const struct setting *setting, uint64_t least, uint64_t most, uint64_t *bytes,
                        struct outcome *outcome)
{
    char allowed[LIST_SIZE];
    char low[SIZE_TEXT_SIZE];
    char high[SIZE_TEXT_SIZE];
    text_format(allowed, sizeof allowed, "a number of bytes from %s to %s", size_format(least, low),
                size_format(most, high));
    return (size_parse(setting->value, bytes) && *bytes >= least && *bytes <= most) ||
           refuse(setting, allowed, outcome);
}

static bool parse_instruction(const struct setting *setting, struct workload *workload, struct outcome *outcome)
{
    const struct workload_type *type = workload->type;
    for (size_t i = 0; i < type->variant_count; i++) {
        if (text_equal(type->variants[i].instruction, setting->value)) {
            workload->instruction = type->variants[i].instruction;
            return true;
        }
    }
    char allowed[LIST_SIZE] = "";
    variant_list_instructions(type, allowed, sizeof allowed);
    return refuse(setting, allowed, outcome);
}

/* Which widths exist depends on insn=, which may come later. */
static bool parse_width(const struct setting *setting, struct workload *workload, struct outcome *outcome)
{
    return (size_parse(setting->value, &workload->width_bytes) && workload->width_bytes) ||
           refuse(setting, "the bytes of one store, such as 8 or 32", outcome);
}

static bool parse_node(const struct setting *setting, struct workload *workload, struct outcome *outcome)
{
    size_t index = names_find(&placement_names, setting->value);
    if (index < placement_names.count) {
        workload->placement = (enum placement)index;
        return true;
    }
    uint64_t node;
    if (size_parse(setting->value, &node) && node < NODE_UNKNOWN) {
        workload->placement = PLACE_NUMBERED_NODE;
        workload->node = (uint32_t)node;
        return true;
    }
    char allowed[LIST_SIZE] = "";
    names_list(&placement_names, UINT64_MAX, allowed, sizeof allowed);
    text_append(allowed, sizeof allowed, " or a node's number");
    return refuse(setting, allowed, outcome);
}

static bool parse_value(enum parameter parameter, const struct setting *setting, struct workload *workload,
                        struct outcome *outcome)
{
    size_t index;
    bool valid;
    switch (parameter) {
    case PARAMETER_INSN:
        return parse_instruction(setting, workload, outcome);
    case PARAMETER_WIDTH:
        return parse_width(setting, workload, outcome);
    case PARAMETER_SIZE:
        return parse_bytes(setting, BUFFER_BYTES_MIN, BUFFER_BYTES_MAX, &workload->bytes, outcome);
    case PARAMETER_STRIDE:
        return parse_bytes(setting, sizeof(uint32_t), STRIDE_MAX, &workload->stride, outcome);
    case PARAMETER_NODE:
        return parse_node(setting, workload, outcome);
    case PARAMETER_PAGES:
        valid = parse_name(setting, &page_names, &index, outcome);
        workload->pages = (enum page_size)index;
        return valid;
    case PARAMETER_MEM:
        valid = parse_name(setting, &memory_names, &index, outcome);
        workload->memory = (enum memory_type)index;
        return valid;
    default:
        valid = parse_name(setting, &code_names, &index, outcome);
        workload->code_high = index != 0;
        return valid;
    }
}

/* `given` has a bit for each parameter that has been seen. */
static bool parse_setting(const char *word, struct workload *workload, uint64_t *given, struct outcome *outcome)
{
    struct setting setting;
    bool whole = split(word, &setting);
    size_t parameter = names_find(&parameter_names, setting.key);
    if (!whole || !setting.value || !(workload->type->parameters & BIT(parameter))) {
        char allowed[LIST_SIZE] = "";
        names_list(&parameter_names, workload->type->parameters, allowed, sizeof allowed);
        return outcome_set(outcome, VERDICT_ERROR, "'%.*s' is not a parameter of %s, which takes KEY=VALUE for: %s",
                           WORD_SIZE, word, workload->type->name, allowed);
    }
    if (*given & BIT(parameter)) {
        return outcome_set(outcome, VERDICT_ERROR, "'%s' sets %s a second time", word, setting.key);
    }
    *given |= BIT(parameter);
    return parse_value((enum parameter)parameter, &setting, workload, outcome);
}

static bool parse_type(const char *word, struct workload *workload, struct outcome *outcome)
{
    struct setting setting;
    bool is_name = split(word, &setting) && !setting.value;
    char allowed[LIST_SIZE] = "";
    for (size_t i = 0; i < WORKLOAD_TYPE_COUNT; i++) {
        if (is_name && text_equal(setting.key, workload_types[i]->name)) {
            workload->type = workload_types[i];
            return true;
        }
        text_append(allowed, sizeof allowed, "%s%s", i ? ", " : "", workload_types[i]->name);
    }
    return outcome_set(outcome, VERDICT_ERROR, "unknown workload '%.*s': the workloads are %s%s", WORD_SIZE, word,
                       allowed, setting.value ? "; name one before its parameters" : "");
}

/* The CPU is not known yet, so it is enough that one variant will do. The last tried, the narrowest, gives the error.
 */
static bool check_variants(const struct workload *workload, struct outcome *outcome)
{
    const struct workload_type *type = workload->type;
    struct outcome misfit = {0};
    for (size_t i = 0; i < type->variant_count; i++) {
        if (variant_matches(&type->variants[i], workload)) {
            misfit = (struct outcome){0};
            if (variant_fits(&type->variants[i], workload, &misfit)) {
                return true;
            }
        }
    }
    if (misfit.verdict != VERDICT_PASS) {
        outcome_merge(outcome, &misfit);
        return false;
    }
    char allowed[LIST_SIZE] = "";
    variant_list_widths(type, workload->instruction, allowed, sizeof allowed);
    return outcome_set(outcome, VERDICT_ERROR, "%s has no width=%lu: its widths in bytes are %s",
                       workload->instruction ? workload->instruction : type->name, workload->width_bytes, allowed);
}

/* The firmware's mapping is write-back, so another type needs page tables of our own. */
static bool settle_pages(struct workload *workload, bool pages_given, struct outcome *outcome)
{
    if (workload->memory == MEMORY_WB || workload->pages != PAGES_FIRMWARE) {
        return true;
    }
    workload->pages = PAGES_2M;
    return !pages_given || outcome_set(outcome, VERDICT_ERROR, "mem=%s needs pages=4k, 2m or 1g, not pages=firmware",
                                       memory_names.words[workload->memory]);
}

bool workload_parse(const char *const *words, size_t count, struct workload *workload, struct outcome *outcome)
{
    *workload = (struct workload){.type = &stream_workload};
    if (count && !parse_type(words[0], workload, outcome)) {
        return false;
    }
    uint64_t given = 0;
    for (size_t i = 1; i < count; i++) {
        if (!parse_setting(words[i], workload, &given, outcome)) {
            return false;
        }
    }
    return check_variants(workload, outcome) && settle_pages(workload, given & BIT(PARAMETER_PAGES), outcome);
}
