#include "lib/commands/info.h"

#include "lib/base/text.h"

struct info {
    const struct machine *machine;
    struct ibs_cpu ibs;
    struct ibs_route route;
    struct outcome routing;
};

static void read_route(const struct cpu_ops *cpu, void *context)
{
    struct info *info = context;
    info->ibs = cpu->ibs;
    info->routing = (struct outcome){0};
    cpu->route(&info->route, &info->routing);
}

static bool visit_cpu(struct info *info, unsigned cpu, struct outcome *outcome)
{
    return info->machine->visit(&(struct visit){.cpu = cpu, .body = read_route, .context = info}, outcome);
}

static const char *apic_mode_name(enum apic_mode mode)
{
    return mode == APIC_X2APIC ? "x2APIC" : mode == APIC_XAPIC ? "xAPIC" : "disabled";
}

static void print_route(const struct info *info, const struct out *out, struct outcome *outcome)
{
    const struct ibs_route *route = &info->route;
    out_printf(out, "apic: %s", apic_mode_name(route->mode));
    if (route->mode == APIC_XAPIC) {
        out_printf(out, " at 0x%lx", route->apic_base);
    }
    if (!info->ibs.caps) {
        out_text(out, "\n");
        return;
    }
    out_printf(out, ", %u extended LVT entries\n", route->lvt_count);
    if (route_names_entry(route)) {
        out_printf(out, "lvt: offset %u, IBS_CTL 0x%lx, entry 0x%08x\n", route_offset(route), route->ibs_ctl,
                   route->lvt);
    } else {
        out_printf(out, "lvt: no offset, IBS_CTL 0x%lx\n", route->ibs_ctl);
    }
    if (info->routing.verdict != VERDICT_PASS) {
        outcome_warn(outcome, out, "%s", info->routing.cause);
    }
}

static void print_caps(const struct ibs_cpu *cpu, const struct out *out, struct outcome *outcome)
{
    char names[CAPS_TEXT_SIZE];
    out_wrapped(out, "has: ", caps_format(cpu->caps & CAPS_KNOWN, names));
    out_wrapped(out, "lacks: ", caps_format(~cpu->caps & CAPS_KNOWN, names));
    if (cpu->caps & ~CAPS_KNOWN) {
        out_wrapped(out, "unknown: ", caps_format(cpu->caps & ~CAPS_KNOWN, names));
    }
    uint32_t missing = ibs_cpu_missing_caps(cpu);
    if (missing) {
        outcome_warn(outcome, out, "%s should have %s", generation_name(cpu->generation), caps_format(missing, names));
    }
}

static void print_errata(const struct ibs_cpu *cpu, bool explained, const struct out *out)
{
    char ids[CAPS_TEXT_SIZE] = "";
    for (size_t i = 0; i < erratum_count; i++) {
        if (cpu_has_erratum(cpu, errata[i].bit)) {
            text_append(ids, sizeof ids, "%s%s", *ids ? " " : "", errata[i].id);
        }
    }
    out_wrapped(out, "errata: ", *ids ? ids : "none");
    for (size_t i = 0; explained && i < erratum_count; i++) {
        if (cpu_has_erratum(cpu, errata[i].bit)) {
            out_printf(out, "erratum: %s: %s\n", errata[i].id, errata[i].symptom);
        }
    }
}

static void describe_cpu(void *context, unsigned cpu, char *agreed, struct outcome *outcome)
{
    struct info *info = context;
    if (visit_cpu(info, cpu, outcome)) {
        text_format(agreed, CAUSE_SIZE, "cpuid 0x%08x, caps 0x%08x, %s, IBS_CTL 0x%lx%s", info->ibs.signature,
                    info->ibs.caps, apic_mode_name(info->route.mode), info->route.ibs_ctl,
                    info->machine->board.cpus[cpu].healthy ? "" : ", failed its self-test");
    }
}

struct survey info_run(const struct machine *machine, const struct command *command, const struct out *out,
                       struct outcome *outcome)
{
    struct info info = {.machine = machine};
    if (!visit_cpu(&info, machine->board.boot_cpu, outcome)) {
        return (struct survey){0};
    }
    print_route(&info, out, outcome);
    if (!machine->ibs.caps) {
        return (struct survey){0};
    }
    print_caps(&machine->ibs, out, outcome);
    print_errata(&machine->ibs, command->kind == COMMAND_INFO, out);
    return command->cpus ? survey_cpus(machine, command->cpus, describe_cpu, &info, out, outcome) : (struct survey){0};
}
