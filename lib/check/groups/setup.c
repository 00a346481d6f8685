/* The staged answer to "I get no samples". Each stage rests on those before it. */
#include "lib/check/judge.h"
#include "lib/check/registers.h"
#include "lib/check/table.h"
#include "lib/check/terms.h"
#include "lib/check/trial.h"

#define COUNTER_WORK_OPS 8192U
#define STOP_ROUNDS      24U
#define STOP_PERIOD      2048U

static void check_cpuid(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    (void)trial;
    uint32_t ecx = cpu->cpuid(CPUID_EXTENDED, 0).ecx;
    if (!(ecx & CPUID_EXTENDED_ECX_EXT_APIC)) {
        finding_broken(finding, "ExtApicSpace (Fn8000_0001 ECX bit 3), through which IBS interrupts", "ECX is 0x%08x",
                       ecx);
    } else if (!(cpu->ibs.caps & BOTH_UNITS)) {
        finding_broken(finding, "FetchSam or OpSam (Fn8000_001B EAX bits 1 and 2)", "EAX is 0x%08x", cpu->ibs.caps);
    }
}

static void check_msrs(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    (void)trial;
    for (size_t i = 0; i < ibs_register_count; i++) {
        uint64_t value = 0;
        if (cpu_has_msr(&cpu->ibs, ibs_registers[i].msr)) {
            register_read(cpu, ibs_registers[i].msr, &value, finding);
        }
    }
}

static void check_readback(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    (void)trial;
    uint64_t op_bits = OP_CTL_MAX_CNT | bits_with(cpu, CAP_OP_CNT_EXT, OP_CTL_MAX_CNT_EXT) |
                       bits_with(cpu, CAP_OP_CNT, OP_CTL_CNT_CTL);
    register_walk(cpu, MSR_OP_CTL, op_bits, finding);
    register_walk(cpu, MSR_FETCH_CTL, FETCH_CTL_MAX_CNT | FETCH_CTL_RAND_EN, finding);
}

static void check_lvt(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    static const uint32_t values[] = {LVT_NMI, LVT_NMI | LVT_MASKED};
    struct ibs_route route;
    struct outcome outcome = {0};
    (void)trial;

    if (!cpu->route(&route, &outcome)) {
        finding_broken(finding, "IBS_CTL names a free extended LVT entry", "%s", outcome.cause);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        cpu->write_lvt(values[i]);
        uint32_t read = cpu->read_lvt();
        if ((read & (LVT_VECTOR | LVT_TYPE | LVT_MASKED)) != values[i]) {
            finding_broken(finding, "the entry's type and mask read back", "extended LVT %u reads 0x%08x after 0x%08x",
                           route_offset(&route), read, values[i]);
        }
    }
}

static void watch_counter(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    uint64_t before = 0;
    uint64_t after = 0;
    register_read(cpu, MSR_OP_CTL, &before, finding);
    trial_work(cpu, trial, COUNTER_WORK_OPS);
    register_read(cpu, MSR_OP_CTL, &after, finding);
    /* A long SMI can use up the whole period, and then Val is the evidence. */
    if (!(after & OP_CTL_VAL) && !((before ^ after) & OP_CTL_CUR_CNT)) {
        finding_broken(finding, "CurCnt moves", "OP_CTL is 0x%lx, and 0x%lx after %u instructions", before, after,
                       COUNTER_WORK_OPS);
    }
}

static void check_counter(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    with_polled_unit(cpu, trial, finding, watch_counter);
}

static void await_valid(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    uint64_t ctl = 0;
    work_until_valid(cpu, trial, &ctl, finding);
}

static void check_valid(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    with_polled_unit(cpu, trial, finding, await_valid);
}

static uint64_t useful_nmis(const struct evidence *trial)
{
    return trial->nmis - trial->empty_nmis;
}

static void judge_nmi(const struct evidence *trial, size_t count, struct finding *finding)
{
    (void)count;
    if (!useful_nmis(trial)) {
        finding_broken(finding, "an NMI that finds Val set", "%lu NMIs, none with a record; %lu records had no NMI",
                       trial->nmis, trial->lost_nmis);
    }
}

/* Each round stops at another point of the period. */
static void check_stop(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding)
{
    struct outcome outcome = {0};
    uint64_t late = 0;
    for (unsigned round = 0; round < STOP_ROUNDS && finding->status == STATUS_PASS; round++) {
        struct plan plan = trial_plan(trial, DELIVERY_NMI);
        struct capture capture = trial_capture(trial, trial->room);
        struct kernel_job job = trial->job;
        job.iterations = 1 + job.value % job.iterations;
        if (cpu->start(&plan, &capture, &outcome)) {
            cpu->run(&job);
            cpu->stop(&outcome);
        }
        if (finding_take_outcome(finding, &outcome)) {
            stays_quiet(cpu, trial, "no sample after the stop", finding);
        }
        late += capture.late;
    }
    finding_figure(finding, "late_nmis=%lu/%u", late, STOP_ROUNDS);
}

static void check_idle(const struct cpu_ops *cpu, struct evidence *trials, struct finding *finding)
{
    for (size_t i = 0; i < UNIT_COUNT; i++) {
        const struct unit_layout *unit = &unit_layouts[i];
        if (!cpu_has_msr(&cpu->ibs, unit->ctl_msr)) {
            continue;
        }
        register_write(cpu, unit->ctl_msr, control_ctl(&cpu->ibs, &trials[i].event) & ~unit->enable, finding);
        if (cpu_has_msr(&cpu->ibs, unit->ctl2_msr)) {
            register_write(cpu, unit->ctl2_msr, 0, finding);
        }
        stays_quiet(cpu, &trials[i], "no sample while En is clear", finding);
        register_write(cpu, unit->ctl_msr, 0, finding);
    }
}

/* The second trial works twice as long and takes no sample, which shows how many NMIs come from elsewhere. */
static void judge_masked(const struct evidence *trials, size_t count, struct finding *finding)
{
    (void)count;
    if (judge_enough(trials, finding) && 2 * trials[0].nmis > trials[1].nmis + trials[0].taken) {
        finding_broken(finding, "no NMI through a masked entry", "%lu NMIs came with %lu records", trials[0].nmis,
                       trials[0].taken);
    }
}

static void judge_lost(const struct evidence *trial, size_t count, struct finding *finding)
{
    (void)count;
    if (trial->lost_nmis) {
        finding_broken(finding, "an NMI for every record", "%lu of %lu records had none", trial->lost_nmis,
                       trial->lost_nmis + useful_nmis(trial));
    }
    judge_enough(trial, finding);
}

static void judge_doubled(const struct evidence *trial, size_t count, struct finding *finding)
{
    (void)count;
    finding_figure(finding, "empty_nmis=%lu/%lu", trial->empty_nmis, trial->nmis);
    if (judge_enough(trial, finding) && 4 * trial->empty_nmis > 3 * trial->taken) {
        finding_broken(finding, "about one NMI for each record", "%lu of %lu NMIs found no record", trial->empty_nmis,
                       trial->nmis);
    }
}

static const struct check checks[] = {
    {"setup.cpuid", "CPUID shows IBS, a sampling unit, and the extended APIC registers", KIND_RULE, FROM_LINUX,
     .gate_of = BOTH_UNITS, .suspect = "a setup option (CBS, Zen Common Options, Enable IBS), or microcode",
     .procedure = check_cpuid},
    {"setup.msrs", "Every register that CPUID advertises can be read", KIND_RULE, FROM_REGISTERS, .gate_of = BOTH_UNITS,
     .suspect = "silicon or microcode; under a hypervisor, the hypervisor", .procedure = check_msrs},
    {"setup.readback", "Each period and mode bit of both control registers reads back", KIND_RULE, FROM_REGISTERS,
     .gate_of = BOTH_UNITS, .suspect = "silicon or microcode; under a hypervisor, the hypervisor",
     .procedure = check_readback},
    {"setup.lvt", "IBS_CTL names a free extended LVT entry, which can be set to NMI", KIND_RULE, FROM_LINUX,
     .gate_of = BOTH_UNITS, .suspect = "firmware, which assigns the entry; silicon if the entry does not read back",
     .procedure = check_lvt},
    {"setup.counter", "The op counter runs once En is set", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM | CAP_RDWR_OP_CNT,
     .gate_of = CAP_OP_SAM, .suspect = "a setup option that leaves IBS off, then silicon",
     TRIALS({.kernel = "check_adds", .event.period = OP_PERIOD_MAX}), .procedure = check_counter},
    {"setup.valid", "Val sets when the period ends, seen by polling", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     .gate_of = CAP_OP_SAM, .suspect = "silicon or microcode: no op is tagged, or none is reported",
     TRIALS({.kernel = "check_adds"}), .procedure = check_valid},
    {"setup.nmi", "A sample raises an NMI through the extended LVT entry", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     .gate_of = BOTH_UNITS,
     .suspect = "firmware, if IBS_CTL names the wrong entry; otherwise silicon. `record --poll` needs no NMI",
     TRIALS({.kernel = "check_adds", .chosen = &all_records, .wanted = 4}), .judge = judge_nmi},
    {"setup.rearm", "Clearing Val brings the next sample", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM, .gate_of = CAP_OP_SAM,
     .suspect = "silicon: the first sample came, so the set-up is right",
     TRIALS({.kernel = "check_adds", .chosen = &all_records})},
    {"setup.stop", "No sample follows a stop, wherever in the period it comes", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     .gate_of = CAP_OP_SAM, .suspect = "silicon", TRIALS({.kernel = "check_adds", .event.period = STOP_PERIOD}),
     .procedure = check_stop},
    {"setup.idle", "A unit with a period and with En clear takes no sample", KIND_RULE, FROM_REGISTERS,
     .suspect = "silicon", TRIALS({.kernel = "check_adds"}, {.kernel = "check_adds", .event.unit = UNIT_FETCH}),
     .procedure = check_idle},
    {"setup.masked", "A masked LVT entry sends no NMI", KIND_RULE, FROM_REGISTERS, CAP_OP_SAM,
     .suspect = "silicon: the local APIC",
     TRIALS({.kernel = "check_adds", .polled = true, .chosen = &all_records},
            {.kernel = "check_adds", .event.period = OP_PERIOD_MAX, .polled = true, .follows_control = true}),
     .judge = judge_masked},
    {"setup.lost", "No sample's NMI is lost", KIND_RULE, FROM_LINUX, CAP_OP_SAM,
     .suspect = "silicon, or SMM code that swallows NMIs",
     TRIALS({.kernel = "check_adds", .chosen = &all_records, .wanted = 64}), .judge = judge_lost},
    {"setup.doubled", "A sample raises one NMI, not two", KIND_TREND, FROM_LINUX, CAP_OP_SAM,
     .suspect = "another source of NMIs, such as a BMC; otherwise silicon",
     TRIALS({.kernel = "check_adds", .chosen = &all_records, .wanted = 32}), .judge = judge_doubled},
};

const struct check_group setup_group = {"setup", "Why no samples come, stage by stage", checks, COUNT_OF(checks)};
