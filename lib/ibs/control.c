#include "lib/ibs/control.h"

const struct ibs_register ibs_registers[] = {
    {MSR_FETCH_CTL, "FETCH_CTL", CAP_FETCH_SAM, 0},
    {MSR_FETCH_LINAD, "FETCH_LINAD", CAP_FETCH_SAM, 0},
    {MSR_FETCH_PHYSAD, "FETCH_PHYSAD", CAP_FETCH_SAM, 0},
    {MSR_OP_CTL, "OP_CTL", CAP_OP_SAM, 0},
    {MSR_OP_RIP, "OP_RIP", CAP_OP_SAM, 0},
    {MSR_OP_DATA, "OP_DATA", CAP_OP_SAM, 0},
    {MSR_OP_DATA2, "OP_DATA2", CAP_OP_SAM, 0},
    {MSR_OP_DATA3, "OP_DATA3", CAP_OP_SAM, 0},
    {MSR_DC_LINAD, "DC_LINAD", CAP_OP_SAM, 0},
    {MSR_DC_PHYSAD, "DC_PHYSAD", CAP_OP_SAM, 0},
    {MSR_IBS_CTL, "IBS_CTL", CAP_AVAIL, 0},
    {MSR_BR_TARGET, "BR_TARGET", CAP_OP_SAM, CAP_BRN_TRGT},
    {MSR_FETCH_EXTD_CTL, "FETCH_EXTD_CTL", CAP_FETCH_SAM, CAP_FETCH_CTL_EXTD},
    {MSR_OP_DATA4, "OP_DATA4", CAP_OP_SAM, CAP_OP_DATA4},
    {MSR_OP_CTL2, "OP_CTL2", CAP_OP_SAM, CAPS_OP_CTL2},
    {MSR_FETCH_CTL2, "FETCH_CTL2", CAP_FETCH_SAM, CAPS_FETCH_CTL2},
};
const size_t ibs_register_count = COUNT_OF(ibs_registers);

#define OP_SETTINGS                                                                                                    \
    (OP_CTL_MAX_CNT | OP_CTL_L3_MISS_ONLY | OP_CTL_CNT_CTL | OP_CTL_MAX_CNT_EXT | OP_CTL_LD_LAT_THRSH |                \
     OP_CTL_LD_LAT_EN)
#define FETCH_SETTINGS (FETCH_CTL_MAX_CNT | FETCH_CTL_RAND_EN | FETCH_CTL_L3_MISS_ONLY)

const struct unit_layout unit_layouts[UNIT_COUNT] = {
    [UNIT_OP] = {MSR_OP_CTL, MSR_OP_CTL2, OP_CTL_EN, OP_CTL_VAL, OP_CTL_CUR_CNT, OP_SETTINGS},
    [UNIT_FETCH] = {MSR_FETCH_CTL, MSR_FETCH_CTL2, FETCH_CTL_EN, FETCH_CTL_VAL, FETCH_CTL_CNT, FETCH_SETTINGS},
};

const struct ibs_register *ibs_register_find(uint32_t msr)
{
    return msr >= MSR_FETCH_CTL && msr <= MSR_FETCH_CTL2 ? &ibs_registers[msr - MSR_FETCH_CTL] : NULL;
}

bool cpu_has_msr(const struct ibs_cpu *cpu, uint32_t msr)
{
    const struct ibs_register *reg = ibs_register_find(msr);
    return reg && cpu_has(cpu, reg->unit_cap) && (!reg->any_cap || (cpu->caps & reg->any_cap));
}

uint64_t control_period_bits(enum ibs_unit unit, uint32_t period)
{
    if (unit == UNIT_FETCH) {
        return field_make(period / PERIOD_STEP, FETCH_CTL_MAX_CNT);
    }
    return field_make(period / PERIOD_STEP, OP_CTL_MAX_CNT) | (period & OP_CTL_MAX_CNT_EXT);
}

uint32_t control_period(enum ibs_unit unit, uint64_t ctl)
{
    if (unit == UNIT_FETCH) {
        return (uint32_t)(field_get(ctl, FETCH_CTL_MAX_CNT) * PERIOD_STEP);
    }
    return (uint32_t)(field_get(ctl, OP_CTL_MAX_CNT) * PERIOD_STEP | (ctl & OP_CTL_MAX_CNT_EXT));
}

uint64_t control_ctl(const struct ibs_cpu *cpu, const struct ibs_event *event)
{
    uint64_t ctl = control_period_bits(event->unit, event->period) | unit_layouts[event->unit].enable;
    if (event->unit == UNIT_FETCH) {
        return ctl | bits_if(event->rand_en, FETCH_CTL_RAND_EN) | bits_if(event->l3missonly, FETCH_CTL_L3_MISS_ONLY);
    }
    if (event->ldlat) {
        ctl |= OP_CTL_LD_LAT_EN | field_make(event->ldlat / LATENCY_STEP - 1, OP_CTL_LD_LAT_THRSH);
        ctl |= bits_if(cpu_has_erratum(cpu, ERRATUM_1606), OP_CTL_L3_MISS_ONLY);
    }
    return ctl | bits_if(event->cnt_ctl, OP_CTL_CNT_CTL) | bits_if(event->l3missonly, OP_CTL_L3_MISS_ONLY);
}

uint64_t control_ctl2(const struct ibs_event *event)
{
    if (event->unit == UNIT_FETCH) {
        return field_make(event->fetchlat / LATENCY_STEP, FETCH_CTL2_LAT_THRSH) |
               bits_if(event->exclude_user, FETCH_CTL2_DROP_BIT63_CLEAR) |
               bits_if(event->exclude_kernel, FETCH_CTL2_DROP_BIT63_SET);
    }
    return bits_if(event->strmst, OP_CTL2_STRM_ST) | bits_if(event->exclude_user, OP_CTL2_DROP_BIT63_CLEAR) |
           bits_if(event->exclude_kernel, OP_CTL2_DROP_BIT63_SET);
}
