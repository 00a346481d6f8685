#include "arch/nmi.h"

#include "arch/clock.h"
#include "arch/driver_state.h"
#include "arch/msr.h"
#include "lib/ibs/control.h"

/* So many NMIs in a row with nothing to show would never let the interrupted code go on. */
#define STORM_NMIS 4096U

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

bool nmi_short_path_fits(const struct ibs_cpu *cpu)
{
    return cpu_has(cpu, CAP_RDWR_OP_CNT | CAP_BRN_TRGT) && !cpu_has(cpu, CAP_OP_DATA4) &&
           !cpu_has_erratum(cpu, ERRATUM_718);
}

static void read_op(struct op_regs *op, uint64_t ctl)
{
    op->ctl = ctl;
    op->rip = msr_value(MSR_OP_RIP);
    op->data = msr_value(MSR_OP_DATA);
    op->data2 = msr_value(MSR_OP_DATA2);
    op->data3 = msr_value(MSR_OP_DATA3);
    op->lin_addr = msr_value(MSR_DC_LINAD);
    op->phys_addr = msr_value(MSR_DC_PHYSAD);
    op->br_target = units_read(MSR_BR_TARGET);
    op->data4 = units_read(MSR_OP_DATA4);
}

static void read_fetch(struct fetch_regs *fetch, uint64_t ctl)
{
    fetch->ctl = ctl;
    fetch->lin_addr = msr_value(MSR_FETCH_LINAD);
    fetch->phys_addr = msr_value(MSR_FETCH_PHYSAD);
    fetch->extd_ctl = units_read(MSR_FETCH_EXTD_CTL);
}

/* A fixed period would lock onto one instruction of a loop. */
static uint64_t random_op_count(void)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    nmi->random = nmi->random * RANDOM_MULTIPLIER + 1;
    return field_make(field_get(nmi->random, RANDOM_TOP_BITS), OP_CTL_CUR_CNT_RANDOM);
}

void nmi_arm(enum ibs_unit unit, uint64_t count)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    const struct ibs_cpu *cpu = this_driver()->cpu;
    uint64_t ctl = nmi->units[unit].ctl | count;
    if (unit == UNIT_OP && !count && cpu_has(cpu, CAP_RDWR_OP_CNT)) {
        ctl |= random_op_count();
    }
    if (unit == UNIT_OP && cpu_has_erratum(cpu, ERRATUM_718)) {
        msr_write(MSR_OP_DATA3, 0);
    }
    /* Some families reload the fetch counter only when En rises. No bit says which, and the edge harms none. */
    if (unit == UNIT_FETCH) {
        msr_write(MSR_FETCH_CTL, ctl & ~FETCH_CTL_EN);
    }
    msr_write(unit_layouts[unit].ctl_msr, ctl);
}

static bool drop_if_spoiled(enum ibs_unit unit, const struct sample *sample)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    bool spoiled = unit == UNIT_FETCH && !sample->fetch.lin_addr && cpu_has_erratum(this_driver()->cpu, ERRATUM_1197);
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
    uint64_t ctl = nmi_wants_records(unit) ? msr_value(unit_layouts[unit].ctl_msr) : 0;
    if (!(ctl & unit_layouts[unit].valid)) {
        return false;
    }
    if (unit == UNIT_OP) {
        read_op(&sample->op, ctl);
    } else {
        read_fetch(&sample->fetch, ctl);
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
    if (nmi->held[unit] || !store_record(unit)) {
        return false;
    }
    if (nmi_wants_records(unit)) {
        nmi_arm(unit, 0);
    } else if (nmi->mode == NMI_TAKE_OP) {
        nmi->mode = NMI_TAKE; /* the short path assumes that there is room */
    } else if (nmi_wants_records(unit == UNIT_OP ? UNIT_FETCH : UNIT_OP)) {
        units_disable(unit); /* the two share an interrupt, which a Val left set might hold down */
    }
    return true;
}

bool nmi_take_records(void)
{
    bool fetch = take_record(UNIT_FETCH);
    bool op = take_record(UNIT_OP);
    return fetch || op;
}

bool nmi_rescue(enum ibs_unit unit)
{
    volatile struct nmi_state *nmi = &this_driver()->nmi;
    nmi->held[unit] = true;
    enum nmi_mode mode = nmi->mode;
    if (mode == NMI_TAKE_OP) {
        nmi->mode = NMI_TAKE; /* the short path does not look at `held` */
    }
    bool stored = store_record(unit);
    if (stored) {
        units_disable(unit); /* or an NMI of the other unit would find Val, and take the record again */
    }
    nmi->held[unit] = false;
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
    if ((mode == NMI_TAKE || mode == NMI_TAKE_OP) && nmi_take_records()) {
        nmi->idle_run = 0;
        return;
    }
    if (mode == NMI_STOPPING) {
        nmi->late++;
    } else {
        nmi->empty++;
    }
    if (++nmi->idle_run >= STORM_NMIS && lvt_is_taken()) {
        lvt_write(LVT_NMI | LVT_MASKED);
        nmi->storm = true;
    }
}
