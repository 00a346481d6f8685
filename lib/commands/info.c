#include "lib/commands/info.h"

#include "lib/base/text.h"
#include "lib/board/map.h"
#include "lib/commands/each_cpu.h"

struct info {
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

static void describe_cpu(struct cpu_turn *turn, void *context)
{
    struct info *info = context;
    if (turn_step(turn, read_route, info)) {
        text_format(turn->agreed, sizeof turn->agreed, "cpuid 0x%08x, caps 0x%08x, %s, IBS_CTL 0x%lx%s",
                    info->ibs.signature, info->ibs.caps, apic_mode_name(info->route.mode), info->route.ibs_ctl,
                    turn->dispatch->machine->board.cpus[turn->cpu].healthy ? "" : ", failed its self-test");
    }
}

static void describe_board(struct invocation *run, struct dispatch *dispatch)
{
    const struct machine *machine = run->machine;
    struct info info = {0};
    struct cpu_turn boot = {.dispatch = dispatch, .cpu = machine->board.boot_cpu};
    if (!turn_step(&boot, read_route, &info)) {
        outcome_merge(&run->outcome, &boot.outcome);
        return;
    }
    print_route(&info, run->out, &run->outcome);

    /* The default run wakes no other CPU until the boot CPU's results are saved. */
    bool on_its_own = run->command->kind == COMMAND_INFO;
    if (machine->ibs.caps) {
        print_caps(&machine->ibs, run->out, &run->outcome);
        print_errata(&machine->ibs, on_its_own, run->out);
        if (on_its_own && run->command->cpus) {
            each_cpu(run, dispatch, describe_cpu, &info);
        }
    }
    if (on_its_own || machine->board.cpu_count > 1) {
        board_print_map(&machine->board, run->out);
    }
}

void info_run(struct invocation *run)
{
    struct dispatch dispatch = {.machine = run->machine, .out = run->out, .prefix = "progress: ", .chosen = run->cpus};
    if (dispatch_open(&dispatch, &run->outcome)) {
        describe_board(run, &dispatch);
    }
    dispatch_close(&dispatch);
}
