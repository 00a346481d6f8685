/* The `key: value` lines of a log. */
#include "host/io/scan.h"
#include "host/log/parser.h"
#include "lib/base/text.h"
#include "lib/version.h"

#define WORD32_DIGITS 8

enum shelf {
    SHELF_NONE, /* there may be one for each sample, so it is not kept */
    SHELF_IDENTITY,
    SHELF_STEP,
};

struct key {
    const char *name;
    enum shelf shelf;
    bool (*read)(struct parser *parser, const char *value); /* false if the value is damaged */
};

/* "0x" and all eight digits, so that a lost one shows. */
static bool scan_word32(const char *text, uint32_t *word)
{
    uint64_t value;
    const char *end = text;
    if (!scan_hex(&end, &value) || end - text != WORD32_DIGITS + 2 || text[1] != 'x' || *skip_blanks(end)) {
        return false;
    }
    *word = (uint32_t)value;
    return true;
}

bool keys_scan_signature(const char *value, uint32_t *signature)
{
    const char *at = strstr(value, "cpuid");
    return at && scan_text(&at, "cpuid") && scan_word32(skip_blanks(at), signature);
}

void keys_describe_recording(struct parser *parser)
{
    const struct boot *boot = parser->boot;
    struct recording *recording = &parser->recording;
    const char *topology = facts_find(&boot->identity, "topology");
    const char *hypervisor = boot->machine;
    uint64_t cpu_count = 1;
    scan_decimal(&topology, &cpu_count);
    *recording = (struct recording){
        .cpu = source_cpu(parser->source, boot->signature, boot->caps),
        .virtual_machine = scan_text(&hypervisor, VIRTUAL_MACHINE_LABEL),
        .cpu_count = (unsigned)min_u64(cpu_count, CPUS_MAX),
        .command = parser->step ? parser->step->command : "",
    };
    text_format(recording->vendor, sizeof recording->vendor, "%s", facts_find(&boot->identity, "vendor"));
    text_format(recording->brand, sizeof recording->brand, "%s", facts_find(&boot->identity, "brand"));
    text_format(recording->hypervisor, sizeof recording->hypervisor, "%s",
                recording->virtual_machine ? skip_blanks(hypervisor) : "");
}

static bool read_format(struct parser *parser, const char *value)
{
    uint64_t version;
    if (parser->has_format || !scan_decimal(&value, &version) || *value || !version) {
        return false;
    }
    if (version > LOG_FORMAT_VERSION) {
        source_refuse(parser->source, "line %lu: log format %lu needs a newer ibsreport; this one reads up to %d",
                      parser->line_number, version, LOG_FORMAT_VERSION);
    }
    parser->has_format = true;
    return true;
}

static bool read_cpu(struct parser *parser, const char *value)
{
    struct boot *boot = parser->boot;
    uint64_t family, model, stepping;
    if (!keys_scan_signature(value, &boot->signature)) {
        return false;
    }
    boot->has_signature = true;
    keys_describe_recording(parser);
    struct ibs_cpu cpu = ibs_cpu_from_caps(boot->signature, 0);
    return scan_text(&value, "family ") && scan_hex(&value, &family) && scan_text(&value, " model ") &&
           scan_hex(&value, &model) && scan_text(&value, " stepping ") && scan_decimal(&value, &stepping) &&
           family == cpu.family && model == cpu.model && stepping == cpu.stepping;
}

static bool read_caps(struct parser *parser, const char *value)
{
    parser->boot->has_caps = scan_word32(value, &parser->boot->caps);
    keys_describe_recording(parser);
    return parser->boot->has_caps;
}

static bool read_machine(struct parser *parser, const char *value)
{
    if (!machine_is_virtual(value) && !text_equal(value, REAL_MACHINE_LABEL)) {
        return false;
    }
    parser->boot->machine = pool_copy(&parser->source->pool, value);
    return true;
}

/* A long event goes on in a second line, so one that is not whole is passed over. */
static bool read_event(struct parser *parser, const char *value)
{
    char text[FACTS_TEXT_SIZE] = "";
    if (parser->step && !text_starts_with(value, "ibs_")) {
        const struct fact *previous = parser->step->facts.last;
        text_format(text, sizeof text, "%s %s", previous ? previous->value : "", value);
        value = text;
    }
    char spelling[EVENT_TEXT_SIZE];
    struct ibs_event event = {0};
    uint64_t period;
    if (scan_word(&value, spelling, sizeof spelling) && event_parse(spelling, &event, &(struct outcome){0}) &&
        scan_text(&value, " period ") && scan_decimal(&value, &period)) {
        event.period = (uint32_t)period;
        parser->recording.events[event.unit] = event;
    }
    return true;
}

static bool read_cause(struct parser *parser, const char *value)
{
    text_append(parser->cause, sizeof parser->cause, "%s%s", *parser->cause ? " " : "", value);
    return true;
}

static bool read_note(struct parser *parser, const char *value)
{
    parser->text.offender_follows = text_equal(value, "this record breaks a rule");
    return true;
}

static bool read_fault(struct parser *parser, const char *value)
{
    (void)value;
    parser->faulted = true;
    return true;
}

static const struct key keys[] = {
    {"sample", SHELF_NONE, perf_lines_announce},
    {"memory", SHELF_NONE, NULL},
    {"row", SHELF_NONE, NULL},
    {"progress", SHELF_NONE, NULL},
    {"trace", SHELF_NONE, NULL},
    {"format", SHELF_NONE, read_format},
    {"vendor", SHELF_IDENTITY, NULL},
    {"cpu", SHELF_IDENTITY, read_cpu},
    {"brand", SHELF_IDENTITY, NULL},
    {"microcode", SHELF_IDENTITY, NULL},
    {"machine", SHELF_IDENTITY, read_machine},
    {"board", SHELF_IDENTITY, NULL},
    {"firmware", SHELF_IDENTITY, NULL},
    {"topology", SHELF_IDENTITY, NULL},
    {"caps", SHELF_IDENTITY, read_caps},
    {"apic", SHELF_IDENTITY, NULL},
    {"lvt", SHELF_IDENTITY, NULL},
    {"has", SHELF_NONE, NULL},
    {"lacks", SHELF_NONE, NULL},
    {"errata", SHELF_IDENTITY, NULL},
    {"event", SHELF_STEP, read_event},
    {"workload", SHELF_STEP, NULL},
    {"cpus", SHELF_STEP, NULL},
    {"samples", SHELF_STEP, NULL},
    {"streaming", SHELF_STEP, NULL},
    {"bandwidth", SHELF_STEP, NULL},
    {"insn", SHELF_STEP, NULL},
    {"level", SHELF_STEP, NULL},
    {"locality", SHELF_STEP, NULL},
    {"latency", SHELF_STEP, NULL},
    {"hist", SHELF_STEP, NULL},
    {"fetch", SHELF_STEP, NULL},
    {"cost", SHELF_STEP, NULL},
    {"rate", SHELF_STEP, NULL},
    {"saved", SHELF_STEP, NULL},
    {"note", SHELF_STEP, read_note},
    {"warning", SHELF_STEP, NULL},
    {"cause", SHELF_NONE, read_cause},
    {"fault", SHELF_STEP, read_fault},
};

static const struct key *scan_key(const char **at)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *rest = *at;
        if (*rest == *keys[i].name && scan_text(&rest, keys[i].name) && scan_text(&rest, ": ")) {
            *at = rest;
            return &keys[i];
        }
    }
    return NULL;
}

bool keys_knows(const char *text)
{
    return scan_key(&text) != NULL;
}

void keys_take(struct parser *parser, const char *text)
{
    struct boot *boot = parser->boot;
    const struct key *key = scan_key(&text);
    if (!key) {
        return;
    }
    /* A second `info` only repeats the first. */
    bool continued = parser->previous_key == key->name;
    if (key->shelf == SHELF_IDENTITY && !continued && *facts_find(&boot->identity, key->name)) {
        return;
    }
    parser->key = key->name;
    if (key->read && !key->read(parser, text)) {
        parser_damage(parser, "the `%s:` line is damaged", key->name);
    } else if (key->shelf == SHELF_IDENTITY) {
        facts_add(&parser->source->pool, &boot->identity, key->name, text);
    } else if (key->shelf == SHELF_STEP) {
        facts_add(&parser->source->pool, parser->step ? &parser->step->facts : &boot->remarks, key->name, text);
    }
}
