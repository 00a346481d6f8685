#include "arch/driver.h"

#include "arch/clock.h"
#include "arch/driver_state.h"
#include "arch/msr.h"
#include "arch/trace.h"
#include "lib/base/random.h"
#include "lib/ibs/control.h"

/* An NMI that has not come this long after Val was seen is lost. */
#define LOST_NMI_US 2000U

#define OP_CTL2_DOCUMENTED (CTL2_DIS | OP_CTL2_DROP_BIT63_CLEAR | OP_CTL2_DROP_BIT63_SET | OP_CTL2_STRM_ST)
#define FETCH_CTL2_DOCUMENTED                                                                                          \
    (CTL2_DIS | FETCH_CTL2_LAT_THRSH | FETCH_CTL2_DROP_BIT63_SET | FETCH_CTL2_DROP_BIT63_CLEAR)

void driver_begin(const struct ibs_cpu *cpu)
{
    struct driver_state *driver = this_driver();
    driver->nmi = (struct nmi_state){.mode = NMI_IGNORE};
    driver->cpu = cpu;
    driver->units = (struct units_state){0};
    driver->lvt = (struct lvt_state){0};
    driver->capture = NULL;
    driver->may_run = driver->stuck = false;
}

static void note_enable(uint32_t msr, uint64_t value)
{
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        this_driver()->may_run |= msr == unit_layouts[unit].ctl_msr && (value & unit_layouts[unit].enable);
    }
}

bool driver_write_msr(uint32_t msr, uint64_t value)
{
    struct driver_state *driver = this_driver();
    if (!cpu_has_msr(driver->cpu, msr)) {
        return false;
    }
    units_save();
    note_enable(msr, value);
    return msr_write(msr, value);
}

bool driver_write_named_msr(uint32_t msr, uint64_t value)
{
    struct driver_state *driver = this_driver();
    const struct unit_layout *op = &unit_layouts[UNIT_OP];
    note_enable(msr, value);
    if (!msr_write(msr, value)) {
        return false;
    }
    if (msr == MSR_OP_CTL) {
        driver->named_op_ctl = value & ~(op->settings | op->count | op->enable | op->valid);
    } else if (msr == MSR_OP_CTL2) {
        driver->named_ctl2[UNIT_OP] = value & ~OP_CTL2_DOCUMENTED;
    } else if (msr == MSR_FETCH_CTL2) {
        driver->named_ctl2[UNIT_FETCH] = value & ~FETCH_CTL2_DOCUMENTED;
    }
    return true;
}

static bool no_storm(struct outcome *outcome)
{
    struct driver_state *driver = this_driver();
    driver->stuck |= driver->nmi.storm;
    return !driver->nmi.storm ||
           outcome_set(outcome, VERDICT_FAIL,
                       "NMIs with no record came without end, until the LVT entry was masked. Suspect silicon");
}

/* The handler stays installed throughout: firmware would hang on one late NMI. */
static bool halt(struct outcome *outcome)
{
    struct driver_state *driver = this_driver();
    driver->nmi.mode = NMI_STOPPING;
    bool quiet = units_halt(outcome);
    lvt_write(LVT_NMI | LVT_MASKED);
    clock_wait_us(LATE_NMI_US);
    driver->nmi.mode = NMI_IGNORE;
    driver->may_run = false;
    driver->stuck |= !quiet;
    return quiet;
}

/* Polling needs no route, but must not raise an interrupt that belongs to someone else. */
static bool find_route(enum delivery delivery, struct outcome *outcome)
{
    struct ibs_route route;
    struct outcome unneeded = {0};
    if (delivery == DELIVERY_NMI) {
        return lvt_route(&route, outcome);
    }
    return lvt_route(&route, &unneeded) || !route_names_entry(&route) || route_entry_free(&route, outcome);
}

static bool prepare_units(const struct plan *plan, struct outcome *outcome)
{
    struct driver_state *driver = this_driver();
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        if (plan->events[unit].period && !event_supported(&plan->events[unit], driver->cpu, outcome)) {
            return false;
        }
    }
    if (!find_route(plan->delivery, outcome)) {
        return false;
    }
    units_save();
    /* A Val left by an earlier user would block the first sample, and its NMI may still be on the way. */
    if (units_busy() && !halt(outcome)) {
        return false;
    }
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        if (plan->events[unit].period && !units_prepare(&plan->events[unit], outcome)) {
            return false;
        }
    }
    return true;
}

static bool open_route(enum delivery delivery, struct outcome *outcome)
{
    if (delivery == DELIVERY_POLLED) {
        lvt_write(LVT_NMI | LVT_MASKED);
        return true;
    }
    lvt_write(LVT_NMI);
    uint32_t entry = lvt_read();
    /* An interrupt that was raised while the entry was masked may come now. It is not this capture's. */
    clock_wait_us(LATE_NMI_US);
    if (!no_storm(outcome)) {
        return false;
    }
    return (entry & ~LVT_DELIVERY_STATUS) == LVT_NMI ||
           outcome_set(outcome, VERDICT_FAIL,
                       "the extended LVT entry drops writes: wrote 0x%x, read 0x%x. Suspect silicon", LVT_NMI, entry);
}

static void brief_handler(const struct plan *plan, struct capture *capture)
{
    struct driver_state *driver = this_driver();
    /* Each step of a long recording needs counts of its own. */
    uint64_t seed = plan->seed + capture->units[UNIT_OP].count;
    driver->nmi = (struct nmi_state){
        .random = (uint32_t)random_next(&seed),
        .nmis = capture->nmis,
        .empty = capture->empty,
        .late = capture->late,
        .drops_left = capture->units[UNIT_FETCH].capacity,
    };
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        const struct sample_buffer *buffer = &capture->units[unit];
        if (plan->events[unit].period) {
            driver->nmi.units[unit] = (struct nmi_unit){
                buffer->samples + buffer->count, buffer->samples + buffer->capacity,
                control_ctl(driver->cpu, &plan->events[unit]) | bits_if(unit == UNIT_OP, driver->named_op_ctl)};
        }
    }
}

bool driver_start(const struct plan *plan, struct capture *capture, struct outcome *outcome)
{
    struct driver_state *driver = this_driver();
    if (!prepare_units(plan, outcome) || !open_route(plan->delivery, outcome)) {
        return false;
    }
    driver->capture = capture;
    driver->may_run = true;
    brief_handler(plan, capture);
    if (plan->delivery == DELIVERY_NMI) {
        bool op_alone = nmi_wants_records(UNIT_OP) && !nmi_wants_records(UNIT_FETCH);
        driver->nmi.mode = op_alone && nmi_short_path_fits(driver->cpu) && !trace_is_on() ? NMI_TAKE_OP : NMI_TAKE;
    }
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        if (nmi_wants_records(unit)) {
            nmi_arm(unit, capture->units[unit].resume_count);
        }
    }
    return true;
}

void driver_count(void)
{
    struct driver_state *driver = this_driver();
    struct capture *capture = driver->capture;
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        const struct sample *next = driver->nmi.units[unit].next;
        if (next) {
            capture->units[unit].count = (size_t)(next - capture->units[unit].samples);
        }
    }
    capture->nmis = driver->nmi.nmis;
    capture->empty = driver->nmi.empty;
    capture->late = driver->nmi.late;
}

void driver_poll(void)
{
    nmi_take_records();
}

static bool record_waits(enum ibs_unit unit)
{
    return (msr_value(unit_layouts[unit].ctl_msr) & unit_layouts[unit].valid) && nmi_wants_records(unit);
}

void driver_rescue(void)
{
    struct driver_state *driver = this_driver();
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        uint64_t nmis_before = driver->nmi.nmis;
        if (!nmi_wants_records(unit) || !record_waits(unit)) {
            continue;
        }
        clock_wait_us(LOST_NMI_US);
        if (record_waits(unit) && driver->nmi.nmis == nmis_before && nmi_rescue(unit)) {
            driver->capture->lost++;
        }
    }
    driver_count();
}

/* Without this, a period longer than one step would never end. The counter is defined only while it runs. */
static uint64_t count_to_resume(enum ibs_unit unit)
{
    struct driver_state *driver = this_driver();
    const struct unit_layout *layout = &unit_layouts[unit];
    if (!nmi_wants_records(unit) || (unit == UNIT_OP && !cpu_has(driver->cpu, CAP_RDWR_OP_CNT))) {
        return 0;
    }
    uint64_t ctl = msr_value(layout->ctl_msr);
    uint64_t counted = field_get(ctl, layout->count) * (unit == UNIT_FETCH ? PERIOD_STEP : 1);
    bool running = !(ctl & layout->valid) && counted < control_period(unit, driver->nmi.units[unit].ctl);
    return running ? ctl & layout->count : 0;
}

bool driver_stop(struct outcome *outcome)
{
    struct driver_state *driver = this_driver();
    driver->nmi.mode = NMI_STOPPING;
    for (enum ibs_unit unit = 0; unit < UNIT_COUNT; unit++) {
        driver->capture->units[unit].resume_count = count_to_resume(unit);
    }
    bool quiet = halt(outcome);
    driver_count();
    driver->capture = NULL;
    return no_storm(outcome) && quiet;
}

void driver_end(bool keep_controls, struct outcome *outcome)
{
    struct driver_state *driver = this_driver();
    if (driver->may_run) {
        halt(outcome);
    }
    no_storm(outcome);
    if (!keep_controls) {
        units_restore(driver->stuck);
    }
    lvt_restore(driver->stuck);
}
