#include "lib/ibs/cpu.h"

#include "lib/base/text.h"

#define FAMILY_INTEL_CORE 0x6U /* has an extended model without the extended family */
#define FAMILY_NEWEST     0x1AU

static const struct {
    const char *name;
    uint32_t caps; /* that every known part has; Zen 6's follow from Linux, not from a dump */
} generations[] = {
    [GENERATION_OTHER] = {"no IBS generation", 0},
    [GENERATION_K10] = {"K10", CAPS_BASIC},
    [GENERATION_LLANO] = {"Llano", 0xFF},
    [GENERATION_BOBCAT] = {"Bobcat", 0xFF},
    [GENERATION_BULLDOZER] = {"Bulldozer", 0xFF},
    [GENERATION_STEAMROLLER] = {"Steamroller", 0x1FF},
    [GENERATION_EXCAVATOR] = {"Excavator", 0x7FF},
    [GENERATION_JAGUAR] = {"Jaguar", 0xFF},
    [GENERATION_ZEN1] = {"Zen 1", 0x3FF},
    [GENERATION_ZEN2] = {"Zen 2", 0x3FF},
    [GENERATION_ZEN3] = {"Zen 3", 0x3FF},
    [GENERATION_ZEN4] = {"Zen 4", 0xBFF},
    [GENERATION_ZEN5] = {"Zen 5", 0x81BFF},
    [GENERATION_ZEN6] = {"Zen 6", 0x9FBFF},
    [GENERATION_FUTURE] = {"unknown generation", 0},
};

/* The first match counts. */
static const struct {
    struct model_range models;
    enum generation generation;
} generation_ranges[] = {
    {{0x10, 0x00, 0xFF}, GENERATION_K10},         {{0x12, 0x00, 0xFF}, GENERATION_LLANO},
    {{0x14, 0x00, 0xFF}, GENERATION_BOBCAT},      {{0x15, 0x00, 0x2F}, GENERATION_BULLDOZER},
    {{0x15, 0x30, 0x5F}, GENERATION_STEAMROLLER}, {{0x15, 0x60, 0xFF}, GENERATION_EXCAVATOR},
    {{0x16, 0x00, 0xFF}, GENERATION_JAGUAR},      {{0x17, 0x00, 0x2F}, GENERATION_ZEN1},
    {{0x17, 0x50, 0x5F}, GENERATION_ZEN1},        {{0x17, 0x30, 0xFF}, GENERATION_ZEN2},
    {{0x18, 0x00, 0xFF}, GENERATION_ZEN1},        {{0x19, 0x00, 0x0F}, GENERATION_ZEN3},
    {{0x19, 0x20, 0x5F}, GENERATION_ZEN3},        {{0x19, 0x10, 0xFF}, GENERATION_ZEN4},
    {{0x1A, 0x00, 0x2F}, GENERATION_ZEN5},        {{0x1A, 0x40, 0x4F}, GENERATION_ZEN5},
    {{0x1A, 0x60, 0x7F}, GENERATION_ZEN5},        {{0x1A, 0xD0, 0xD7}, GENERATION_ZEN5},
    {{0x1A, 0x50, 0x5F}, GENERATION_ZEN6},        {{0x1A, 0x80, 0xAF}, GENERATION_ZEN6},
    {{0x1A, 0xC0, 0xCF}, GENERATION_ZEN6},        {{0x1A, 0xD8, 0xEF}, GENERATION_ZEN6},
};

static enum generation generation_of(unsigned family, unsigned model)
{
    for (size_t i = 0; i < COUNT_OF(generation_ranges); i++) {
        if (model_range_holds(&generation_ranges[i].models, family, model)) {
            return generation_ranges[i].generation;
        }
    }
    return family >= FAMILY_NEWEST ? GENERATION_FUTURE : GENERATION_OTHER;
}

static struct ibs_cpu from_signature(uint32_t signature)
{
    struct ibs_cpu cpu = {
        .signature = signature,
        .family = (unsigned)field_get(signature, SIGNATURE_FAMILY),
        .model = (unsigned)field_get(signature, SIGNATURE_MODEL),
        .stepping = (unsigned)field_get(signature, SIGNATURE_STEPPING),
    };
    if (cpu.family == FAMILY_EXTENDED || cpu.family == FAMILY_INTEL_CORE) {
        cpu.model |= (unsigned)field_make(field_get(signature, SIGNATURE_EXT_MODEL), MODEL_HIGH);
    }
    if (cpu.family == FAMILY_EXTENDED) {
        cpu.family += (unsigned)field_get(signature, SIGNATURE_EXT_FAMILY);
    }
    return cpu;
}

struct ibs_cpu ibs_cpu_from_caps(uint32_t signature, uint32_t caps)
{
    struct ibs_cpu cpu = from_signature(signature);
    cpu.generation = generation_of(cpu.family, cpu.model);
    cpu.caps = caps;
    cpu.errata = caps ? errata_of(cpu.family, cpu.model) : 0;
    return cpu;
}

bool vendor_may_have_ibs(const char *vendor)
{
    return text_equal(vendor, "AuthenticAMD") || text_equal(vendor, "HygonGenuine");
}

struct ibs_cpu ibs_cpu_from_cpuid(const struct cpuid_words *words)
{
    if (!vendor_may_have_ibs(words->vendor)) {
        return from_signature(words->signature);
    }
    /* The IBS bit decides: Zen 1 fills the capability word even while a setup option has IBS off. */
    if (words->extended_max < CPUID_EXTENDED || !(words->extended_ecx & CPUID_EXTENDED_ECX_IBS)) {
        return ibs_cpu_from_caps(words->signature, 0);
    }
    bool word_valid = words->extended_max >= CPUID_IBS && (words->ibs_eax & CAP_AVAIL);
    return ibs_cpu_from_caps(words->signature, word_valid ? words->ibs_eax : CAPS_BASIC);
}

const char *generation_name(enum generation generation)
{
    return generations[generation].name;
}

uint32_t ibs_cpu_missing_caps(const struct ibs_cpu *cpu)
{
    return generations[cpu->generation].caps & ~cpu->caps;
}
