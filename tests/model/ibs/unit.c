/* A unit's life: it counts, tags an instruction, and either discards the sample or holds it and interrupts. */
#include "lib/base/text.h"
#include "tests/model/config/config.h"
#include "tests/model/ibs/ibs.h"
#include "tests/model/log.h"

#define INSTRUCTIONS_PER_FETCH 4
#define FETCH_COUNTER_RANGE    BIT(20)
#define OP_RESTART_MAX         127
#define FETCH_RESTART_MAX      15

#define FIXED_PERIOD  3000
#define SHORT_PERIOD  0x100
#define INEXACT_SLIDE 4 /* a tag slides to the next op once in so many */
#define EMPTY_ODDS    8
#define ERRATUM_ODDS  128

const struct unit_layout layouts[UNIT_COUNT] = {
    [UNIT_FETCH] = {"fetch", FETCH_CTL, FETCH_CTL2, FETCH_LINEAR, FETCH_ENABLE, FETCH_VALID, FETCH_COUNT,
                    FETCH_L3_MISS_ONLY, FETCH_CTL2_DROP_LOW, FETCH_CTL2_DROP_HIGH,
                    BIT(FETCH_LINEAR) | BIT(FETCH_PHYSICAL) | BIT(FETCH_EXTENDED)},
    [UNIT_OP] = {"op", OP_CTL, OP_CTL2, OP_RIP, OP_ENABLE, OP_VALID, OP_COUNT, OP_L3_MISS_ONLY, OP_CTL2_DROP_LOW,
                 OP_CTL2_DROP_HIGH, BITS(DC_PHYSICAL, OP_RIP) | BIT(BRANCH_TARGET) | BIT(OP_DATA4)},
};

bool unit_is_enabled(const struct cpu *cpu, enum unit_id unit)
{
    const struct unit_layout *layout = &layouts[unit];
    bool obeys_dis = !has_fault(cpu, dis_ignored) && !has_fault(cpu, will_not_stop);
    return (cpu->ibs->regs[layout->ctl] & layout->enable) &&
           !(obeys_dis && (cpu->ibs->regs[layout->ctl2] & CTL2_DISABLE));
}

static bool is_dead(const struct cpu *cpu, enum unit_id unit, uint64_t period)
{
    if (unit == UNIT_FETCH)
        return has_fault(cpu, fetch_never_counts) ||
               (has_fault(cpu, op_starves_fetch) && unit_is_enabled(cpu, UNIT_OP));
    return has_fault(cpu, op_never_counts) || (has_fault(cpu, short_period_dead) && period < SHORT_PERIOD) ||
           (has_fault(cpu, fetch_starves_op) && unit_is_enabled(cpu, UNIT_FETCH));
}

bool unit_is_counting(const struct cpu *cpu, enum unit_id unit)
{
    const struct unit_layout *layout = &layouts[unit];
    uint64_t ctl = cpu->ibs->regs[layout->ctl], period = control_period(unit, ctl);
    if (!unit_is_enabled(cpu, unit) && !(period && !(ctl & layout->enable) && has_fault(cpu, enable_ignored)))
        return false;
    if ((ctl & layout->valid) && !has_fault(cpu, record_not_held))
        return false;
    return (period || has_fault(cpu, zero_period_samples)) && !cpu->ibs->units[unit].stalled &&
           !is_dead(cpu, unit, period);
}

/* The position at which the unit tags. */
static uint64_t goal(const struct cpu *cpu, enum unit_id unit)
{
    uint64_t ctl = cpu->ibs->regs[layouts[unit].ctl];
    uint64_t period = control_period(unit, has_fault(cpu, period_extension_ignored) ? ctl & ~OP_MAX_COUNT_HIGH : ctl);
    if (unit == UNIT_OP ? has_fault(cpu, op_period_fixed) : has_fault(cpu, fetch_period_fixed))
        period = FIXED_PERIOD;
    if (has_fault(cpu, period_doubled))
        period *= 2;
    if (has_fault(cpu, period_halved))
        period /= 2;
    if (has_local_fault(cpu, one_cpu_counts_slowly))
        period *= 4;
    return (cpu->ibs->units[unit].must_wrap ? FETCH_COUNTER_RANGE : period) * COUNT_SCALE;
}

/* How far one instruction moves the counter. */
static uint64_t rate(const struct cpu *cpu, enum unit_id unit)
{
    if (unit == UNIT_FETCH)
        return COUNT_SCALE / INSTRUCTIONS_PER_FETCH;
    bool counts_ops = (cpu->ibs->regs[OP_CTL] & OP_COUNT_OPS) || has_fault(cpu, always_counts_ops);
    return counts_ops && !has_fault(cpu, always_counts_cycles) ? COUNT_SCALE : history_cycle_rate();
}

void units_count(struct cpu *cpu, uint64_t instructions)
{
    for (enum unit_id unit = 0; unit < UNIT_COUNT; unit++) {
        struct unit *state = &cpu->ibs->units[unit];
        if (unit_is_counting(cpu, unit))
            state->position = min_u64(state->position + instructions * rate(cpu, unit), goal(cpu, unit));
    }
}

uint64_t unit_distance(const struct cpu *cpu, enum unit_id unit)
{
    const struct unit *state = &cpu->ibs->units[unit];
    if (state->lingering)
        return 0;
    if (!unit_is_counting(cpu, unit))
        return NEVER;
    uint64_t target = goal(cpu, unit), step = rate(cpu, unit);
    return (target - min_u64(state->position, target) + step - 1) / step;
}

static void restart_counter(struct cpu *cpu, enum unit_id unit)
{
    uint64_t count = between(1, unit == UNIT_OP ? OP_RESTART_MAX : FETCH_RESTART_MAX);
    if (unit == UNIT_FETCH && has_fault(cpu, fetch_restart_needs_rand_en) &&
        !(cpu->ibs->regs[FETCH_CTL] & FETCH_RANDOMIZE))
        count = 0;
    cpu->ibs->units[unit].position = count * COUNT_SCALE;
    cpu->ibs->units[unit].must_wrap = false;
}

static void interrupt(struct cpu *cpu)
{
    lvt_interrupt(cpu, has_fault(cpu, late_nmi) ? between(0, NMI_LATEST) : 0);
    if (has_fault(cpu, nmi_doubled))
        lvt_interrupt(cpu, 1);
    if (has_fault(cpu, foreign_nmi) && one_in(EMPTY_ODDS)) /* sent this way so that it never finds no handler */
        lvt_interrupt(cpu, between(NMI_LATEST / 4, NMI_LATEST / 2));
}

static void hold_sample(struct cpu *cpu, const struct sample *sample)
{
    const struct unit_layout *layout = &layouts[sample->unit];
    uint64_t *ctl = &cpu->ibs->regs[layout->ctl];
    bool overwrites = *ctl & layout->valid;
    bool loses_val = has_fault(cpu, val_never_sets) || (has_fault(cpu, empty_nmi) && one_in(EMPTY_ODDS)) ||
                     (has_erratum(cpu, ERRATUM_1215) && one_in(ERRATUM_ODDS));
    if (!loses_val) {
        uint64_t count =
            sample->unit == UNIT_OP ? random_bits() & OP_COUNT_RANDOM : field_make(*ctl & FETCH_MAX_COUNT, FETCH_COUNT);
        *ctl = (*ctl & ~layout->count) | count | layout->valid;
        cpu->ibs->units[sample->unit].unread = true;
        counters.samples[sample->unit]++;
    }
    if (!overwrites && !has_fault(cpu, val_never_sets))
        interrupt(cpu);
}

/* Cycle counting tags some op of the next dispatch group, and a compare may be one op with its branch. */
static bool tag_slides(struct cpu *cpu, const struct retired *op)
{
    unsigned traits = op->instruction->traits;
    struct unit *state = &cpu->ibs->units[UNIT_OP];
    if (has_fault(cpu, compare_fuses_with_branch) && (traits & COMPARES) && !(traits & LOADS)) {
        uint8_t code[LONGEST_INSTRUCTION];
        struct instruction next;
        if (decode(code, memory_read(cpu, op->next_rip, code, sizeof code), &next) && (next.traits & CONDITIONAL)) {
            state->fused_rip = op->rip;
            return true;
        }
    }
    bool inexact = !(cpu->ibs->regs[OP_CTL] & OP_COUNT_OPS) || has_fault(cpu, interval_inexact);
    return inexact && !state->fused_rip && one_in(INEXACT_SLIDE);
}

void unit_complete_tag(struct cpu *cpu, enum unit_id unit, const struct retired *op)
{
    if (unit_distance(cpu, unit) != 0 || (unit == UNIT_OP && tag_slides(cpu, op)))
        return;
    struct sample sample = {.unit = unit, .op = op, .address_known = true};
    memcpy(sample.regs, cpu->ibs->regs, sizeof sample.regs);
    (unit == UNIT_OP ? op_describe : fetch_describe)(cpu, &sample);
    errata_apply(cpu, &sample);
    counters.tags++;
    cpu->ibs->units[unit].lingering = false;
    cpu->ibs->units[unit].fused_rip = 0;
    restart_counter(cpu, unit);

    bool kept = filter_keeps(cpu, &sample);
    if (kept)
        spoil_sample(cpu, &sample);
    if (kept || has_fault(cpu, discard_overwrites_data))
        memcpy(cpu->ibs->regs, sample.regs, sizeof sample.regs);
    if (kept)
        hold_sample(cpu, &sample);
    else
        counters.rejected++;
}
