#include "lib/check/roster.h"

#include "lib/check/examine.h"
#include "lib/cli/cpu_list.h"

static const uint32_t unit_caps[UNIT_COUNT] = {[UNIT_OP] = CAP_OP_SAM, [UNIT_FETCH] = CAP_FETCH_SAM};

void roster_select(struct roster *roster, const char *list)
{
    const struct board *board = &roster->machine->board;
    roster->list_given = list != NULL;
    for (unsigned cpu = 0; cpu < board->cpu_count; cpu++) {
        roster->cpus[cpu] = (struct cpu_state){.selected = cpu_list_has(list, board, cpu)};
    }
}

bool roster_has(const struct roster *roster, const struct check *check, unsigned cpu)
{
    const struct board *board = &roster->machine->board;
    bool by_default = !roster->list_given && board->cpus[cpu].enabled;
    return roster->cpus[cpu].selected || (check->compare && (by_default || cpu == board->boot_cpu));
}

static bool has_company(const struct roster *roster, const struct check *check)
{
    const struct board *board = &roster->machine->board;
    for (unsigned cpu = 0; cpu < board->cpu_count; cpu++) {
        if (cpu != board->boot_cpu && roster_has(roster, check, cpu)) {
            return true;
        }
    }
    return false;
}

/* A check of no unit in particular is ruled out only by a stage that both depend on. */
static const struct check *failed_gate(const struct cpu_state *state, const struct check *check)
{
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        const struct check *gate = state->failed_gate[unit];
        if (gate && ((check->needs & unit_caps[unit]) || gate->gate_of == BOTH_UNITS)) {
            return gate;
        }
    }
    return NULL;
}

bool roster_admits(const struct roster *roster, const struct check *check, unsigned cpu, struct finding *finding)
{
    const struct machine *machine = roster->machine;
    const struct cpu_state *state = &roster->cpus[cpu];
    if (!machine->ibs.caps) {
        return finding_skipped(finding, "no IBS");
    }
    if (state->lost_in) {
        return finding_skipped(finding, "cpu %u was lost in %s", cpu, state->lost_in->id);
    }
    /* A CPU that is only compared went through no stages, so those of the boot CPU stand for it. */
    const struct check *gate = failed_gate(state->selected ? state : &roster->cpus[machine->board.boot_cpu], check);
    if (gate) {
        return finding_skipped(finding, "%s failed", gate->id);
    }
    if (check->compare && !has_company(roster, check)) {
        return finding_skipped(finding, "needs two CPUs");
    }
    return check_applies(check, &machine->ibs, finding);
}

void roster_note_failure(struct roster *roster, const struct check *check, unsigned cpu)
{
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        if (check->gate_of & unit_caps[unit]) {
            roster->cpus[cpu].failed_gate[unit] = check;
        }
    }
}

static void do_nothing(const struct cpu_ops *cpu, void *context)
{
    (void)cpu;
    (void)context;
}

void roster_note_broken_visit(struct roster *roster, const struct check *check, unsigned cpu)
{
    struct outcome already_reported = {0};
    if (!roster->machine->visit(&(struct visit){.cpu = cpu, .body = do_nothing}, &already_reported)) {
        roster->cpus[cpu].lost_in = check;
    }
}
