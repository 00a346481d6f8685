#include "lib/check/registers.h"

#include "lib/check/trial.h"

/* A working unit needs one period. */
#define VALID_BUDGET_OPS (256 * KIB)

#define POLLED_ATTEMPTS 4U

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

static bool reads_back(const struct cpu_ops *cpu, uint32_t msr, uint64_t value, uint64_t bits, struct finding *finding)
{
    uint64_t read = 0;
    if (!register_write(cpu, msr, value, finding) || !register_read(cpu, msr, &read, finding)) {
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
    return cpu_has(&cpu->ibs, cap) ? bits : 0;
}

/* An NMI from elsewhere lets the handler take the record and re-arm the unit, so such an attempt proves nothing. */
void with_polled_unit(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding,
                      void (*steps)(const struct cpu_ops *, struct evidence *, struct finding *))
{
    for (unsigned attempt = 0; attempt < POLLED_ATTEMPTS; attempt++) {
        struct plan plan = trial_plan(trial, DELIVERY_POLLED);
        struct capture capture = {0};
        struct outcome outcome = {0};
        struct finding seen = *finding;

        capture.units[trial->event.unit] = (struct sample_buffer){.samples = trial->samples, .capacity = trial->room};
        if (cpu->start(&plan, &capture, &outcome)) {
            steps(cpu, trial, &seen);
            cpu->stop(&outcome);
        }
        if (!finding_take_outcome(finding, &outcome)) {
            return;
        }
        if (seen.status == finding->status || !capture.units[trial->event.unit].count) {
            *finding = seen;
            return;
        }
    }
    finding_skipped(finding, "NMIs keep taking the record");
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
