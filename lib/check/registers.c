#include "lib/check/registers.h"

#include "lib/check/trial.h"

/* A working unit needs one period. */
#define VALID_BUDGET_OPS (256 * KIB)
#define QUIET_OPS        (64 * KIB)

static bool report_fault(const char *access, uint32_t msr, struct finding *finding)
{
    return finding_failed(finding, "no fault from a register that CPUID advertises", "%s %s (MSR 0x%x) raises #GP",
                          access, ibs_register_find(msr)->name, msr);
}

bool register_read(const struct cpu_ops *cpu, uint32_t msr, uint64_t *value, struct finding *finding)
{
    return cpu->read_msr(msr, value) || report_fault("reading", msr, finding);
}

bool register_write(const struct cpu_ops *cpu, uint32_t msr, uint64_t value, struct finding *finding)
{
    return cpu->write_msr(msr, value) || report_fault("writing", msr, finding);
}

/* A count above MaxCnt is undefined. */
static uint64_t room_for_a_count(const struct cpu_ops *cpu, uint32_t msr, uint64_t bits)
{
    bool counts = msr == MSR_OP_CTL && (bits & OP_CTL_CUR_CNT);
    return counts ? OP_CTL_MAX_CNT | bits_with(cpu, CAP_OP_CNT_EXT, OP_CTL_MAX_CNT_EXT) : 0;
}

static bool reads_back(const struct cpu_ops *cpu, uint32_t msr, uint64_t value, uint64_t bits, struct finding *finding)
{
    uint64_t read = 0;
    if (!register_write(cpu, msr, value | room_for_a_count(cpu, msr, bits), finding) ||
        !register_read(cpu, msr, &read, finding)) {
        return false;
    }
    if ((read & bits) == value) {
        return true;
    }
    char expected[EXPECTED_SIZE];
    text_format(expected, sizeof expected, "%s reads back 0x%lx in the bits 0x%lx", ibs_register_find(msr)->name, value,
                bits);
    return finding_broken(finding, expected, "0x%lx; bit %d differs", read, __builtin_ctzll((read & bits) ^ value));
}

bool register_walk(const struct cpu_ops *cpu, uint32_t msr, uint64_t bits, struct finding *finding)
{
    if (!bits || !cpu_has_msr(&cpu->ibs, msr)) {
        return true;
    }
    for (uint64_t rest = bits; rest; rest &= rest - 1) {
        if (!reads_back(cpu, msr, BIT(__builtin_ctzll(rest)), bits, finding)) {
            return false;
        }
    }
    return reads_back(cpu, msr, 0, bits, finding);
}

uint64_t bits_with(const struct cpu_ops *cpu, uint32_t cap, uint64_t bits)
{
    return bits_if(cpu_has(&cpu->ibs, cap), bits);
}

void with_polled_unit(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding,
                      void (*steps)(const struct cpu_ops *, struct evidence *, struct finding *))
{
    struct plan plan = trial_plan(trial, DELIVERY_POLLED);
    struct capture capture = trial_capture(trial, 1);
    struct outcome outcome = {0};
    if (cpu->start(&plan, &capture, &outcome)) {
        steps(cpu, trial, finding);
        cpu->stop(&outcome);
    }
    finding_take_outcome(finding, &outcome);
}

bool stays_quiet(const struct cpu_ops *cpu, struct evidence *trial, const char *expected, struct finding *finding)
{
    const struct unit_layout *unit = &unit_layouts[trial->event.unit];
    uint64_t ctl = 0;
    trial_work(cpu, trial, QUIET_OPS);
    if (!register_read(cpu, unit->ctl_msr, &ctl, finding)) {
        return false;
    }
    return !(ctl & unit->valid) ||
           finding_broken(finding, expected, "%s is 0x%lx, with Val set", ibs_register_find(unit->ctl_msr)->name, ctl);
}

bool work_until_valid(const struct cpu_ops *cpu, struct evidence *trial, uint64_t *ctl, struct finding *finding)
{
    const struct unit_layout *unit = &unit_layouts[trial->event.unit];
    uint64_t done = 0;
    while (done < VALID_BUDGET_OPS) {
        done += trial_step(cpu, trial, 0);
        if (!register_read(cpu, unit->ctl_msr, ctl, finding)) {
            return false;
        }
        if (*ctl & unit->valid) {
            return true;
        }
    }
    return finding_broken(finding, "Val sets", "%s is 0x%lx after %lu instructions at period %u",
                          ibs_register_find(unit->ctl_msr)->name, *ctl, done, trial->event.period);
}
