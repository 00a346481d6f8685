#include "arch/nmi.h"

#include "arch/clock.h"
#include "arch/driver_state.h"
#include "arch/lvt.h"
#include "arch/msr.h"
#include "arch/units.h"
#include "lib/ibs/control.h"

/* A linear congruential generator: nmi_entry.asm has the same. */
#define RANDOM_MULTIPLIER 69069U
#define RANDOM_TOP_BITS   BITS(31, 25)

#define ASM_RELIES_ON(condition) _Static_assert(condition, "nmi_entry.asm relies on this")
ASM_RELIES_ON(NMI_TAKE == 1 && NMI_TAKE_OP == 2);
ASM_RELIES_ON(offsetof(struct nmi_state, idle_run) == 16 && offsetof(struct nmi_state, units[UNIT_OP].ctl) == 40);
ASM_RELIES_ON(offsetof(struct sample, op.data4) == 64 && sizeof(struct sample) == 80);

bool nmi_wants_records(enum ibs_unit unit)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    return nmi->units[unit].next != nmi->units[unit].end;
}

unsigned nmi_waiting_units(void)
{
    unsigned waiting = 0;
    FOR_EACH_UNIT (unit) {
        waiting |= (unsigned)nmi_wants_records(unit) << unit;
    }
    return waiting;
}

bool nmi_short_path_fits(const struct ibs_cpu *cpu)
{
    return cpu_has(cpu, CAP_RDWR_OP_CNT | CAP_BRN_TRGT) && !cpu_has(cpu, CAP_OP_DATA4) &&
           !cpu_has_erratum(cpu, ERRATUM_718);
}

/* A fixed period would lock onto one instruction of a loop. */
static uint64_t random_count(uint64_t bits)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    nmi->random = nmi->random * RANDOM_MULTIPLIER + 1;
    return field_make(field_get(nmi->random, RANDOM_TOP_BITS), bits);
}

void nmi_arm(enum ibs_unit unit, uint64_t count)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    const struct ibs_cpu *cpu = this_driver()->cpu;
    const struct unit *info = &units[unit];
    uint64_t ctl = nmi->units[unit].ctl | count;
    if (info->random_count && !count && cpu_has(cpu, info->count_cap)) {
        ctl |= random_count(info->random_count);
    }
    if (info->samples_ops && cpu_has_erratum(cpu, ERRATUM_718)) {
        msr_write(MSR_OP_DATA3, 0);
    }
    if (info->needs_enable_edge) {
        msr_write(info->ctl_msr, ctl & ~info->enable);
    }
    msr_write(info->ctl_msr, ctl);
    if (info->stops_to_be_read) {
        msr_write(info->ctl2_msr, nmi->units[unit].ctl2);
    }
}

static bool drop_if_spoiled(enum ibs_unit unit, const struct sample *sample)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    bool spoiled =
        cpu_has_erratum(this_driver()->cpu, ERRATUM_1197) && !units[unit].samples_ops && !sample->fetch.lin_addr;
    if (!spoiled || !nmi->drops_left) {
        return false;
    }
    nmi->drops_left--;
    nmi->empty++;
    return true;
}

static bool store_record(enum ibs_unit unit)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    volatile struct nmi_unit *state = &nmi->units[unit];
    struct sample *sample = state->next;
    uint64_t ctl = nmi_wants_records(unit) ? msr_value(units[unit].ctl_msr) : 0;
    if (!(ctl & units[unit].valid)) {
        return false;
    }
    if (units[unit].stops_to_be_read) {
        msr_write(units[unit].ctl_msr, state->ctl & ~units[unit].enable);
        msr_write(units[unit].ctl2_msr, state->ctl2 | CTL2_DIS);
    }
    sample->registers[0] = ctl;
    for (unsigned slot = 1; slot < SAMPLE_REGISTERS; slot++) {
        sample->registers[slot] = state->msrs[slot] ? msr_value(state->msrs[slot]) : 0;
    }
    sample->tsc = clock_ticks();
    if (!drop_if_spoiled(unit, sample)) {
        state->next = sample + 1;
    }
    return true;
}

static bool take_record(enum ibs_unit unit)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    if (nmi->units[unit].held || !store_record(unit)) {
        return false;
    }
    if (nmi_wants_records(unit)) {
        nmi_arm(unit, 0);
    } else if (nmi->mode == NMI_TAKE_OP) {
        nmi->mode = NMI_TAKE; /* the short path assumes that there is room */
    } else if (nmi_waiting_units()) {
        units_disable(unit); /* units may share an interrupt, which a Val left set might hold down */
    }
    return true;
}

unsigned nmi_take_records(void)
{
    unsigned took = 0;

    /* The op unit is re-armed last, since it samples whatever follows. */
    for (enum ibs_unit unit = UNIT_COUNT; unit--;) {
        took += take_record(unit);
    }
    return took;
}

/* Units may share an interrupt, and then one that sets Val while another has it set raises none of its own. */
static unsigned take_until_none_is_valid(void)
{
    bool several = count_bits(nmi_waiting_units()) > 1;
    unsigned took = 0;
    for (unsigned more = nmi_take_records(); more; more = several ? nmi_take_records() : 0) {
        took += more;
    }
    return took;
}

bool nmi_rescue(enum ibs_unit unit)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    nmi->units[unit].held = true;
    enum nmi_mode mode = nmi->mode;
    if (mode == NMI_TAKE_OP) {
        nmi->mode = NMI_TAKE; /* the short path does not look at `held` */
    }
    bool stored = store_record(unit);
    if (stored) {
        units_disable(unit); /* or an NMI of the other unit would find Val, and take the record again */
    }
    nmi->units[unit].held = false;
    if (nmi_wants_records(unit)) {
        nmi->mode = mode;
        if (stored) {
            nmi_arm(unit, 0);
        }
    }
    return stored;
}

void nmi_handle(void)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    enum nmi_mode mode = nmi->mode;
    nmi->nmis++;
    unsigned took = mode == NMI_TAKE || mode == NMI_TAKE_OP ? take_until_none_is_valid() : 0;
    /* An NMI that was owed may find a new record. Then that record's own NMI is the one that will find none. */
    bool was_owed = nmi->owed;
    nmi->owed = took > 1 || (took && was_owed);
    if (took || was_owed) {
        nmi->idle_run = 0;
        return;
    }
    if (mode == NMI_STOPPING) {
        nmi->late++;
    } else {
        nmi->empty++;
    }
    if (++nmi->idle_run >= STORM_INTERRUPTS && this_driver()->lvt.written) {
        lvt_mask_all();
        nmi->storm = true;
    }
}
