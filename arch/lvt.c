#include "arch/lvt.h"

#include "arch/apic.h"
#include "arch/driver_state.h"
#include "arch/family10h.h"
#include "arch/identify.h"
#include "arch/msr.h"

/* Entry 0 is machine check thresholding's on Family 10h. */
#define FAMILY10H_FIRST_OFFSET 1U
#define FAMILY10H_LAST_OFFSET  3U

/* Returns what stands in the way, or NULL. */
static const char *assign_family10h_offset(unsigned lvt_count)
{
    for (unsigned offset = FAMILY10H_FIRST_OFFSET; offset <= FAMILY10H_LAST_OFFSET && offset < lvt_count; offset++) {
        if (apic_read(APIC_EXTENDED_LVT(offset)) & LVT_MASKED) {
            return family10h_assign_offset(offset) ? NULL : "Family 10h's PCI set-up of the LVT offset failed, and ";
        }
    }
    return lvt_count > FAMILY10H_FIRST_OFFSET ? "every extended LVT entry that IBS could use is taken, and " : NULL;
}

static void survey(struct ibs_route *route)
{
    struct lvt_state *lvt = &this_driver()->lvt;
    route->mode = apic_find(&route->apic_base);
    if (route->mode == APIC_DISABLED || !this_driver()->cpu->caps) {
        return;
    }
    route->software_enabled = apic_read(APIC_SPURIOUS) & APIC_SPURIOUS_SOFTWARE_ENABLE;
    route->extended_space = identify_extended_apic() && (apic_read(APIC_VERSION) & APIC_VERSION_EXTENDED_SPACE);
    if (route->extended_space) {
        route->lvt_count = (unsigned)field_get(apic_read(APIC_EXTENDED_FEATURE), APIC_EXTENDED_FEATURE_LVT_COUNT);
    }
    if (this_driver()->cpu->generation == GENERATION_K10) {
        lvt->obstacle = assign_family10h_offset(route->lvt_count);
    }
    route->ibs_ctl_faults = !msr_read(MSR_IBS_CTL, &route->ibs_ctl);
    if (route_names_entry(route)) {
        route->lvt = apic_read(APIC_EXTENDED_LVT(route_offset(route)));
    }
}

bool lvt_route(struct ibs_route *route, struct outcome *outcome)
{
    struct lvt_state *lvt = &this_driver()->lvt;
    if (!lvt->surveyed) {
        survey(&lvt->route);
        lvt->surveyed = true;
    }
    *route = lvt->route;

    struct outcome found = {0};
    lvt->usable = route_usable(route, &found);
    if (!lvt->usable) {
        outcome_set(outcome, VERDICT_FAIL, "%s%s", lvt->obstacle ? lvt->obstacle : "", found.cause);
    }
    return lvt->usable;
}

uint32_t lvt_read(void)
{
    struct lvt_state *lvt = &this_driver()->lvt;
    return lvt->usable ? apic_read(APIC_EXTENDED_LVT(route_offset(&lvt->route))) : 0;
}

static void set_software_enable(bool enabled)
{
    uint64_t others = apic_read(APIC_SPURIOUS) & ~APIC_SPURIOUS_SOFTWARE_ENABLE;
    apic_write(APIC_SPURIOUS, (uint32_t)(others | field_make(enabled, APIC_SPURIOUS_SOFTWARE_ENABLE)));
}

void lvt_write(uint32_t value)
{
    struct lvt_state *lvt = &this_driver()->lvt;
    if (!lvt->usable) {
        return;
    }
    /* INIT leaves an AP's APIC disabled in software, and then no entry can be unmasked. */
    if (!lvt->written && !lvt->route.software_enabled) {
        set_software_enable(true);
    }
    lvt->written = true;
    apic_write(APIC_EXTENDED_LVT(route_offset(&lvt->route)), value);
}

bool lvt_is_taken(void)
{
    struct lvt_state *lvt = &this_driver()->lvt;
    return lvt->written;
}

void lvt_restore(bool keep_masked)
{
    struct lvt_state *lvt = &this_driver()->lvt;
    if (lvt->written) {
        lvt_write((uint32_t)(lvt->route.lvt & ~LVT_DELIVERY_STATUS) | (keep_masked ? LVT_MASKED : 0));
        if (!lvt->route.software_enabled) {
            set_software_enable(false);
        }
        lvt->written = false;
    }
    family10h_restore();
}
