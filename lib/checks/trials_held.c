/* A record that waits through a disturbance. No NMI takes it, and the registers are compared before and after. */
#include "lib/checks/disturbance.h"
#include "lib/checks/registers.h"

/* With the op unit holding, and as many with the others. Harm that comes once in four escapes them in 1 run of 1,000.
 */
#define TRIALS            24U
#define TRIALS_PER_RECORD 8U

#define SHORT_PERIOD 512U
#define POLL_OPS     1024U
#define POLLS_MAX    256U

struct snapshot {
    uint64_t record[SAMPLE_REGISTERS]; /* the first is CTL */
    uint64_t ctl2;
    uint64_t ticks;
    uint32_t lvt;
};

static bool is_in_record(const struct check *check, const struct ibs_register *reg, enum ibs_unit unit)
{
    return reg->unit == unit && reg->slot != NOT_IN_RECORD && cpu_has_register(&check->sampler->ibs, reg);
}

static struct snapshot take_snapshot(struct check *check, enum ibs_unit unit)
{
    const struct cpu_ops *cpu = check->sampler->cpu;
    struct snapshot snapshot = {.lvt = cpu->read_lvt(unit) & (uint32_t)~LVT_DELIVERY_STATUS};
    cpu->read_msr(units[unit].ctl_msr, &snapshot.record[0]);
    snapshot.ticks = cpu->ticks();
    for (const struct ibs_register *reg = ibs_registers; reg < ibs_registers + REGISTER_COUNT; reg++) {
        if ((snapshot.record[0] & units[unit].valid) && is_in_record(check, reg, unit) && reg->slot) {
            cpu->read_msr(reg->msr, &snapshot.record[reg->slot]);
        }
    }
    if (cpu_has_msr(&check->sampler->ibs, units[unit].ctl2_msr)) {
        cpu->read_msr(units[unit].ctl2_msr, &snapshot.ctl2);
    }
    return snapshot;
}

/* Returns whether they differ in those bits. */
static bool note_change(struct harms *harms, enum harm harm, uint64_t bits, struct harm_example change)
{
    bool differs = (change.before ^ change.after) & bits;
    harms_add(harms, harm, differs, change);
    return differs;
}

static bool record_changed(struct check *check, enum ibs_unit unit, const struct snapshot *before,
                           const struct snapshot *after, struct harms *harms)
{
    const struct unit *layout = &units[unit];
    uint64_t status = ~(layout->settings | layout->enable | layout->valid | layout->count | layout->ctl_undocumented);
    for (const struct ibs_register *reg = ibs_registers; reg < ibs_registers + REGISTER_COUNT; reg++) {
        if (is_in_record(check, reg, unit) &&
            note_change(harms, HARM_RECORD, reg->slot ? UINT64_MAX : status,
                        (struct harm_example){reg->name, before->record[reg->slot], after->record[reg->slot]})) {
            return true;
        }
    }
    return false;
}

static struct harm_example change_of_ctl(enum ibs_unit unit, const struct snapshot *before,
                                         const struct snapshot *after)
{
    return (struct harm_example){ibs_register_find(units[unit].ctl_msr)->name, before->record[0], after->record[0]};
}

static bool was_harmed(struct check *check, enum ibs_unit unit, const struct snapshot *before,
                       const struct snapshot *after, struct harms *harms)
{
    const struct unit *layout = &units[unit];
    struct harm_example ctl = change_of_ctl(unit, before, after);
    struct harm_example ctl2 = {ibs_register_find(layout->ctl2_msr)->name, before->ctl2, after->ctl2};
    if (note_change(harms, HARM_SETTINGS, layout->settings | layout->enable, ctl) ||
        note_change(harms, HARM_SETTINGS, layout->ctl2_documented, ctl2) ||
        note_change(harms, HARM_SETTINGS, UINT64_MAX,
                    (struct harm_example){"the LVT entry", before->lvt, after->lvt})) {
        return true;
    }
    return (ctl.before & layout->valid) &&
           (note_change(harms, HARM_VAL, layout->valid, ctl) || record_changed(check, unit, before, after, harms));
}

/*
 * Only for a sleep: the wait for a change of P-state may outlast any period. If the period may have ended, a filter has
 * discarded the tag and the count has rightly begun again. A unit may count on in a halt, where APERF does not, so this
 * goes by the time. An SMI may fill that time with ops, several to a cycle.
 */
static bool lost_count(struct check *check, enum ibs_unit unit, const struct snapshot *before,
                       const struct snapshot *after, struct harms *harms)
{
    const struct unit *layout = &units[unit];
    if (!unit_has_count(check, unit)) {
        return false;
    }
    uint64_t counted = field_get(before->record[0], layout->count) * layout->count_step;
    uint64_t cycles = (after->ticks - before->ticks) * (check->sampler->core_hz / KIB) /
                      max_u64(check->suite->run->machine->ticks_per_second / KIB, 1);
    uint64_t most = layout->samples_ops ? cycles * OPS_PER_CYCLE_MAX : cycles + cycles / 4;
    uint64_t period = longest_period(check, unit);
    if (counted + max_u64(most, period / 4) >= period) {
        return false;
    }
    struct harm_example ctl = change_of_ctl(unit, before, after);
    return !((ctl.before | ctl.after) & layout->valid) &&
           field_get(ctl.after, layout->count) < field_get(ctl.before, layout->count) / 2 &&
           note_change(harms, HARM_COUNT, layout->count, ctl);
}

static void write_controls(struct check *check, enum ibs_unit unit, uint64_t ctl, uint64_t ctl2)
{
    if (cpu_has_msr(&check->sampler->ibs, units[unit].ctl2_msr)) {
        register_write(check, units[unit].ctl2_msr, ctl2);
    }
    register_write(check, units[unit].ctl_msr, ctl);
}

/* A setting that is 0 could be lost unseen, so every filter that the unit has is turned on. */
static void write_with_filters(struct check *check, enum ibs_unit unit, uint32_t period, uint64_t ctl)
{
    static const struct ibs_event filters[] = {{.l3missonly = true},
                                               {.ldlat = 2 * LATENCY_STEP},
                                               {.fetchlat = 2 * LATENCY_STEP},
                                               {.strmst = true},
                                               {.exclude_user = true}};
    const struct ibs_cpu *ibs = &check->sampler->ibs;
    struct ibs_event plain = check->current.job.events[unit];
    uint64_t ctl2 = 0;
    plain.period = period;
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        struct ibs_event event = filters[i];
        event.unit = unit;
        event.period = period;
        if (event_supported(&event, ibs, &(struct outcome){0})) {
            ctl |= control_ctl(ibs, &event);
            ctl2 |= control_ctl2(&event);
        }
    }
    write_controls(check, unit, ctl | control_ctl(ibs, &plain), ctl2);
}

static bool hold_a_record(struct check *check, enum ibs_unit unit)
{
    bool held = false;
    check->current.unit = unit;
    disable_unit(check);
    write_controls(check, unit, control_ctl(&check->sampler->ibs, prepared_event(check)), 0);
    for (unsigned polls = 0; polls < POLLS_MAX && !held; polls++) {
        held = valid_after(check, POLL_OPS);
    }
    write_with_filters(check, unit, SHORT_PERIOD, bits_if(held, units[unit].valid));
    return held;
}

static void start_half_way(struct check *check, enum ibs_unit unit)
{
    const struct unit *layout = &units[unit];
    check->current.unit = unit;
    disable_unit(check);
    uint32_t period = longest_period(check, unit);
    write_with_filters(check, unit, period,
                       unit_has_count(check, unit) ? field_make(period / 2 / layout->count_step, layout->count) : 0);
}

/* The snapshots are brought up to date, for the next trial. */
static bool one_trial(struct check *check, struct disturbance *disturbance, struct snapshot snapshots[UNIT_COUNT],
                      struct harms *harms)
{
    bool harmed = false;
    disturb(check, disturbance, 0, 0);
    FOR_EACH_BIT (unit, working_units(check)) {
        struct snapshot before = snapshots[unit];
        snapshots[unit] = take_snapshot(check, unit);
        harmed |= was_harmed(check, unit, &before, &snapshots[unit], harms) ||
                  (!disturbance->changes_pstate && lost_count(check, unit, &before, &snapshots[unit], harms));
    }
    harms->trials++;
    return harmed;
}

/* The units in `holders` get a record, and the others count. */
static bool set_up(struct check *check, unsigned holders, struct snapshot snapshots[UNIT_COUNT])
{
    bool held = true;
    FOR_EACH_BIT (unit, working_units(check) & holders) {
        held &= hold_a_record(check, unit);
    }
    FOR_EACH_BIT (unit, working_units(check) & ~holders) {
        start_half_way(check, unit);
    }
    FOR_EACH_BIT (unit, working_units(check)) {
        snapshots[unit] = take_snapshot(check, unit);
    }
    if (!held) {
        check->missing = "anything to hold";
    }
    return held;
}

static void try_holding(struct check *check, struct disturbance *disturbance, unsigned holders, struct harms *harms)
{
    struct snapshot snapshots[UNIT_COUNT] = {0};
    bool harmed = false;
    disturbance->waited_ticks = 0;
    for (unsigned trial = 0; trial < TRIALS * check->scale && disturbance_has_time(check, disturbance); trial++) {
        if (check->over || ((harmed || trial % TRIALS_PER_RECORD == 0) && !set_up(check, holders, snapshots))) {
            return;
        }
        harmed = one_trial(check, disturbance, snapshots, harms);
    }
}

void trials_held(struct check *check, struct disturbance *disturbance, struct harms *harms)
{
    struct capture capture;
    if (!prepare(check, (struct sampling){KERNEL_check_every, .polled = true})) {
        return;
    }
    FOR_EACH_BIT (unit, working_units(check)) {
        bool counts_ops = units[unit].terms[TERM_CNT_CTL] && check_has(check, CAP_OP_CNT);
        check->current.job.events[unit] = (struct ibs_event){unit, SHORT_PERIOD, .cnt_ctl = counts_ops};
    }
    if (polled_start(check, &capture)) {
        try_holding(check, disturbance, 1U << UNIT_OP, harms);
        try_holding(check, disturbance, ~(1U << UNIT_OP), harms);
        polled_stop(check);
    }
}
