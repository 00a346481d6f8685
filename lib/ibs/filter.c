#include "lib/ibs/filter.h"

/* What a record says of one filter. Public documents leave some cases open. */
enum fit {
    FIT_BREAKS,
    FIT_OPEN,
    FIT_PASSES
};

static enum fit fit_if(bool passes)
{
    return passes ? FIT_PASSES : FIT_BREAKS;
}

/* Hardware has the threshold rounded down, and the sources disagree on a latency that equals it. */
static enum fit latency_fit(uint64_t cycles, uint32_t asked)
{
    uint32_t threshold = asked - asked % LATENCY_STEP;
    return cycles == threshold ? FIT_OPEN : fit_if(cycles > threshold);
}

/* An op of CLZERO or MASKMOV might have StrmSt without StOp. */
static enum fit strmst_fit(const struct ibs_cpu *cpu, const struct op_regs *op)
{
    bool flag_alone = (op->data2 & OP_DATA2_STRM_ST) && !(op->data3 & (OP_DATA3_LD_OP | OP_DATA3_ST_OP));
    return flag_alone ? FIT_OPEN : fit_if(op_is_streaming(cpu, op));
}

static enum fit ldlat_fit(const struct ibs_cpu *cpu, const struct ibs_event *event, const struct sample *sample)
{
    enum fit fit = latency_fit(field_get(sample->op.data3, OP_DATA3_DC_MISS_LAT), event->ldlat);
    bool certain = cpu_has_erratum(cpu, ERRATUM_1606) ? op_from_dram(cpu, &sample->op) : op_has_latency(&sample->op);
    return fit == FIT_PASSES && !certain ? FIT_OPEN : fit;
}

static enum fit fetchlat_fit(const struct ibs_cpu *cpu, const struct ibs_event *event, const struct sample *sample)
{
    if (!fetch_status_valid(cpu, &sample->fetch)) {
        return FIT_OPEN;
    }
    return latency_fit(field_get(sample->fetch.ctl, FETCH_CTL_LAT), event->fetchlat);
}

static enum fit op_l3_miss_fit(const struct ibs_cpu *cpu, const struct op_regs *op)
{
    if (!(op->data3 & (OP_DATA3_LD_OP | OP_DATA3_ST_OP | OP_DATA3_SW_PF))) {
        return FIT_BREAKS;
    }
    /* Whether stores, prefetches and uncached accesses count as misses is not documented. */
    if (op->data3 & (OP_DATA3_ST_OP | OP_DATA3_SW_PF | OP_DATA3_UC_MEM_ACC | OP_DATA3_WC_MEM_ACC)) {
        return FIT_OPEN;
    }
    if (!op_source_valid(cpu, op)) {
        return op->data3 & OP_DATA3_DC_MISS ? FIT_OPEN : FIT_BREAKS;
    }
    unsigned source = op_data_source(cpu, op->data2);
    return source == SOURCE_DRAM ? FIT_PASSES : source == SOURCE_EXT_LOCAL_CCX ? FIT_BREAKS : FIT_OPEN;
}

static enum fit l3_miss_fit(const struct ibs_cpu *cpu, const struct ibs_event *event, const struct sample *sample)
{
    if (event->unit == UNIT_OP) {
        return op_l3_miss_fit(cpu, &sample->op);
    }
    return fetch_status_valid(cpu, &sample->fetch) ? fit_if(sample->fetch.ctl & FETCH_CTL_L3_MISS) : FIT_OPEN;
}

static enum fit bit63_fit(const struct ibs_cpu *cpu, const struct ibs_event *event, const struct sample *sample)
{
    uint64_t address = sample_address(cpu, event->unit, sample);
    if (!address) {
        return FIT_OPEN;
    }
    return fit_if(!(address & ADDRESS_BIT63 ? event->exclude_kernel : event->exclude_user));
}

struct worst_fit {
    enum fit fit;
    const char *term;
};

static void consider(struct worst_fit *worst, const char *term, enum fit fit)
{
    if (fit < worst->fit) {
        *worst = (struct worst_fit){fit, term};
    }
}

static struct worst_fit worst_fit(const struct ibs_cpu *cpu, const struct ibs_event *event, const struct sample *sample)
{
    struct worst_fit worst = {FIT_PASSES, NULL};
    if (event->strmst) {
        consider(&worst, "strmst", strmst_fit(cpu, &sample->op));
    }
    if (event->ldlat) {
        consider(&worst, "ldlat", ldlat_fit(cpu, event, sample));
    }
    if (event->fetchlat) {
        consider(&worst, "fetchlat", fetchlat_fit(cpu, event, sample));
    }
    if (event->l3missonly) {
        consider(&worst, "l3missonly", l3_miss_fit(cpu, event, sample));
    }
    if (event->exclude_user || event->exclude_kernel) {
        consider(&worst, event->exclude_user ? "exclude_user" : "exclude_kernel", bit63_fit(cpu, event, sample));
    }
    return worst;
}

bool event_is_filtered(const struct ibs_event *event)
{
    return event->strmst || event->ldlat || event->fetchlat || event->l3missonly || event->exclude_user ||
           event->exclude_kernel;
}

const char *filter_broken_by(const struct ibs_cpu *cpu, const struct ibs_event *event, const struct sample *sample)
{
    struct worst_fit worst = worst_fit(cpu, event, sample);
    return worst.fit == FIT_BREAKS ? worst.term : NULL;
}

bool filter_must_pass(const struct ibs_cpu *cpu, const struct ibs_event *event, const struct sample *sample)
{
    return worst_fit(cpu, event, sample).fit == FIT_PASSES;
}
