/* The staged answer to "I get no samples". Each stage rests on those before it. */
#include "lib/base/random.h"
#include "lib/checks/expect.h"
#include "lib/checks/registers.h"
#include "lib/checks/table.h"

#define COUNTER_WORK_OPS 8192U
#define STOP_ROUNDS      24U
#define STOP_PERIOD      2048U

/* Linux and FreeBSD allow an op that is already tagged half as long. */
#define STOP_WAIT_US 100U

static const struct sampling adds = {"check_adds", .counted = COUNT_ALL};

static void cpuid_shows_ibs(struct check *check)
{
    uint32_t ecx = check->cpu->cpuid(CPUID_EXTENDED, 0).ecx;
    if (!(ecx & CPUID_EXTENDED_ECX_EXT_APIC)) {
        check_wrong(check, "ExtApicSpace (Fn8000_0001 ECX bit 3), through which IBS interrupts", "ECX is 0x%08x", ecx);
    } else if (!(check->ibs.caps & BOTH_UNITS)) {
        check_wrong(check, "FetchSam or OpSam (Fn8000_001B EAX bits 1 and 2)", "EAX is 0x%08x", check->ibs.caps);
    }
}

static void registers_can_be_read(struct check *check)
{
    for (size_t i = 0; i < ibs_register_count; i++) {
        uint64_t value = 0;
        if (cpu_has_msr(&check->ibs, ibs_registers[i].msr)) {
            register_read(check, ibs_registers[i].msr, &value);
        }
    }
}

static void controls_read_back(struct check *check)
{
    register_walk(check, MSR_OP_CTL,
                  OP_CTL_MAX_CNT | bits_with(check, CAP_OP_CNT_EXT, OP_CTL_MAX_CNT_EXT) |
                      bits_with(check, CAP_OP_CNT, OP_CTL_CNT_CTL));
    register_walk(check, MSR_FETCH_CTL, FETCH_CTL_MAX_CNT | FETCH_CTL_RAND_EN);
}

static void entry_takes_an_nmi(struct check *check)
{
    static const uint32_t values[] = {LVT_NMI, LVT_NMI | LVT_MASKED};
    struct ibs_route route;
    struct outcome outcome = {0};
    if (!check->cpu->route(&route, &outcome)) {
        check_wrong(check, "IBS_CTL names a free extended LVT entry", "%s", outcome.cause);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        check->cpu->write_lvt(values[i]);
        uint32_t read = check->cpu->read_lvt();
        if ((read & (LVT_VECTOR | LVT_TYPE | LVT_MASKED)) != values[i]) {
            check_wrong(check, "the entry's type and mask read back", "extended LVT %u reads 0x%08x after 0x%08x",
                        route_offset(&route), read, values[i]);
        }
    }
}

static void watch_counter(struct check *check)
{
    uint64_t before = 0;
    uint64_t after = 0;
    register_read(check, MSR_OP_CTL, &before);
    work_for(check, COUNTER_WORK_OPS);
    register_read(check, MSR_OP_CTL, &after);
    /* A long SMI can use up the whole period, and then Val is the evidence. */
    if (!(after & OP_CTL_VAL) && !((before ^ after) & OP_CTL_CUR_CNT)) {
        check_wrong(check, "CurCnt moves", "OP_CTL is 0x%lx, and 0x%lx after %u instructions", before, after,
                    COUNTER_WORK_OPS);
    }
}

static void counter_runs(struct check *check)
{
    with_polled_unit(check, (struct sampling){"check_adds", .event.period = OP_PERIOD_MAX}, watch_counter);
}

static void await_valid(struct check *check)
{
    work_until_valid(check);
}

static void valid_sets(struct check *check)
{
    with_polled_unit(check, adds, await_valid);
}

static void nmi_comes(struct check *check)
{
    struct seen seen =
        sample(check, (struct sampling){"check_adds", .records = 4, .counted = COUNT_ALL, .periods = 64});
    if (seen.ran && seen.nmis == seen.empty_nmis) {
        check_unlikely(check, "an NMI that finds Val set", "%lu NMIs, none with a record; %lu records had no NMI",
                       seen.nmis, seen.lost_nmis);
    }
}

static void unit_rearms(struct check *check)
{
    sample(check, adds);
}

/* The driver repeats a stop until the unit is quiet, so this one is by hand. A tagged op may still set Val. */
static void stop_once(struct check *check)
{
    const struct unit_layout *unit = &unit_layouts[prepared_event(check)->unit];
    uint32_t msr = unit->ctl_msr;
    uint64_t ctl = 0;
    work_for(check, random_below(&check->sampler.random, prepared_event(check)->period) + 1);
    disable_unit(check);
    check->cpu->wait_us(STOP_WAIT_US);
    if (register_read(check, msr, &ctl) && (ctl & (unit->enable | unit->settings))) {
        check_wrong(check, "En and the settings read 0 after a write of 0", "%s is 0x%lx", ibs_register_find(msr)->name,
                    ctl);
    } else if (ctl & unit->valid) {
        disable_unit(check);
    }
    stays_quiet(check, "no sample after the stop");
}

/* Each round stops at another point of the period. */
static void unit_stops(struct check *check)
{
    struct sampling sampling = {"check_adds", .event.period = STOP_PERIOD};
    struct outcome outcome = {0};
    uint64_t late = 0;
    if (!prepare(check, sampling)) {
        return;
    }
    for (unsigned round = 0; round < STOP_ROUNDS && check->result.status == STATUS_PASS; round++) {
        struct plan plan = check->current.request.plan;
        struct capture capture = {.units[UNIT_OP] = {.samples = check->kept[0], .capacity = KEPT_RECORDS}};
        plan.seed = random_next(&check->sampler.random);
        if (check->cpu->start(&plan, &capture, &outcome)) {
            work_for(check, plan.seed % (2 * STOP_PERIOD) + 1);
            check->cpu->stop(&outcome);
        }
        if (check_outcome(check, &outcome)) {
            sampler_judge(&check->sampler, &check->current.request, &capture, &(struct yield){0});
            stays_quiet(check, "no sample after the stop");
        }
        late += capture.late;
    }
    sampler_confirm(&check->sampler, &check->current.request, &(struct yield){0}, &outcome);
    check_outcome(check, &outcome);
    check_figure(check, "late_nmis=%lu/%u", late, STOP_ROUNDS);
    for (unsigned round = 0; round < 2 * check->scale; round++) {
        with_polled_unit(check, sampling, stop_once);
        if (check_has(check, CAP_FETCH_SAM)) {
            with_polled_unit(check, (struct sampling){"check_fetches", .event.unit = UNIT_FETCH}, stop_once);
        }
    }
}

static void idle_unit_is_quiet(struct check *check)
{
    for (enum ibs_unit i = 0; i < UNIT_COUNT; i++) {
        const struct unit_layout *unit = &unit_layouts[i];
        if (!cpu_has_msr(&check->ibs, unit->ctl_msr) ||
            !prepare(check, (struct sampling){"check_fetches", .event.unit = i})) {
            continue;
        }
        register_write(check, unit->ctl_msr, control_ctl(&check->ibs, prepared_event(check)) & ~unit->enable);
        if (cpu_has_msr(&check->ibs, unit->ctl2_msr)) {
            register_write(check, unit->ctl2_msr, 0);
        }
        stays_quiet(check, "no sample while En is clear");
        register_write(check, unit->ctl_msr, 0);
    }
}

/* The control works twice as long and takes no sample, which shows how many NMIs come from elsewhere. */
static void masked_entry_is_quiet(struct check *check)
{
    struct seen polled = sample(check, (struct sampling){"check_adds", .polled = true, .counted = COUNT_ALL});
    struct seen control = sample(check, (struct sampling){"check_adds", .event.period = OP_PERIOD_MAX, .polled = true,
                                                          .counted = COUNT_ALL, .ops = 2 * polled.ops + 1});
    if (polled.ran && control.ran && 2 * polled.nmis > control.nmis + polled.records) {
        check_unlikely(check, "no NMI through a masked entry", "%lu NMIs came with %lu records", polled.nmis,
                       polled.records);
    }
}

static void no_nmi_is_lost(struct check *check)
{
    struct seen seen = sample(check, (struct sampling){"check_adds", .records = 64, .counted = COUNT_ALL});
    if (cpu_has_erratum(&check->ibs, ERRATUM_1285)) {
        check_figure(check, "lost_nmis=%lu/%lu", seen.lost_nmis, seen.records);
        check_skip(check, "erratum %s", erratum_find(ERRATUM_1285)->id);
    } else {
        expect_right(check, FIELD_BIT(FIELD_NMI));
    }
}

static void no_nmi_is_doubled(struct check *check)
{
    struct seen seen = sample(check, (struct sampling){"check_adds", .records = 32, .counted = COUNT_ALL});
    check_figure(check, "empty_nmis=%lu/%lu", seen.empty_nmis, seen.nmis);
    if (seen.ran && 4 * seen.empty_nmis > 3 * seen.records) {
        check_unlikely(check, "about one NMI for each record", "%lu of %lu NMIs found no record", seen.empty_nmis,
                       seen.nmis);
    }
}

static void observe_reserved(struct check *check, uint32_t msr, uint64_t reserved)
{
    uint64_t faults = 0;
    uint64_t kept = 0;
    if (!cpu_has_msr(&check->ibs, msr)) {
        return;
    }
    for (uint64_t rest = reserved; rest; rest &= rest - 1) {
        uint64_t bit = BIT(__builtin_ctzll(rest));
        uint64_t read = 0;
        faults |= check->cpu->write_msr(msr, bit) ? 0 : bit;
        kept |= register_read(check, msr, &read) ? read & bit : 0;
        register_write(check, msr, 0);
    }
    const char *name = ibs_register_find(msr)->name;
    check_figure(check, "%s_faults=0x%lx %s_kept=0x%lx", name, faults, name, kept);
}

static void reserved_bits(struct check *check)
{
    observe_reserved(check, MSR_OP_CTL, OP_CTL_RESERVED);
    observe_reserved(check, MSR_FETCH_CTL, FETCH_CTL_RESERVED);
}

#define NOT_A_HYPERVISOR "silicon or microcode; under a hypervisor, the hypervisor"

static const struct check_info checks[] = {
    {"setup.cpuid", "CPUID shows IBS, a sampling unit, and the extended APIC registers", KIND_RULE, FROM_LINUX, 0,
     cpuid_shows_ibs, .gate_of = BOTH_UNITS,
     .suspect = "a setup option (CBS, Zen Common Options, Enable IBS), or microcode"},
    {"setup.msrs", "Every register that CPUID advertises can be read", KIND_RULE, FROM_REGISTERS, 0,
     registers_can_be_read, .gate_of = BOTH_UNITS, .suspect = NOT_A_HYPERVISOR},
    {"setup.readback", "Each period and mode bit of both control registers reads back", KIND_RULE, FROM_REGISTERS, 0,
     controls_read_back, .gate_of = BOTH_UNITS, .suspect = NOT_A_HYPERVISOR},
    {"setup.lvt", "IBS_CTL names a free extended LVT entry, which can be set to NMI", KIND_RULE, FROM_LINUX, 0,
     entry_takes_an_nmi, .gate_of = BOTH_UNITS,
     .suspect = "firmware, which assigns the entry; silicon if the entry does not read back"},
    {"setup.counter", "The op counter runs once En is set", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM | CAP_RDWR_OP_CNT,
     counter_runs, .gate_of = CAP_OP_SAM, .suspect = "a setup option that leaves IBS off, then silicon"},
    {"setup.valid", "Val sets when the period ends, seen by polling", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM, valid_sets,
     .gate_of = CAP_OP_SAM, .suspect = "silicon or microcode: no op is tagged, or none is reported"},
    {"setup.nmi", "A sample raises an NMI through the extended LVT entry", KIND_RULE, FROM_LINUX, CAP_OP_SAM, nmi_comes,
     .gate_of = BOTH_UNITS,
     .suspect = "firmware, if IBS_CTL names the wrong entry; otherwise silicon. `record --poll` needs no NMI"},
    {"setup.rearm", "Clearing Val brings the next sample", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM, unit_rearms,
     .gate_of = CAP_OP_SAM, .suspect = "silicon: the first sample came, so the set-up is right"},
    {"setup.stop", "No sample follows a stop, wherever in the period it comes", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     unit_stops, .gate_of = CAP_OP_SAM, .suspect = "silicon"},
    {"setup.idle", "A unit with a period and with En clear takes no sample", KIND_RULE, FROM_REGISTERS, 0,
     idle_unit_is_quiet, .suspect = "silicon"},
    {"setup.masked", "A masked LVT entry sends no NMI", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM, masked_entry_is_quiet,
     .suspect = "silicon: the local APIC"},
    {"setup.lost", "No sample's NMI is lost", KIND_RULE, FROM_LINUX, CAP_OP_SAM, .run = no_nmi_is_lost},
    {"setup.doubled", "A sample raises one NMI, not two", KIND_TREND, FROM_LINUX, CAP_OP_SAM, no_nmi_is_doubled,
     .suspect = "another source of NMIs, such as a BMC; otherwise silicon"},
    {"setup.reserved",
     "Which reserved bits of the control registers fault, and which keep a 1. Only if --only names it",
     KIND_OBSERVATION, FROM_NOWHERE, 0, reserved_bits, .on_request = true},
};

const struct check_group setup_group = {"setup", "Why no samples come, stage by stage", checks, COUNT_OF(checks)};
