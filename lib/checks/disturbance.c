#include "lib/checks/disturbance.h"

#include "lib/board/pstate.h"

#define US_PER_SECOND 1000000U

#define POLL_OPS  512U
#define POLLS_MAX 65536U /* ends the wait even if the TSC stands still */

/* On a part whose changes take a millisecond, each brings hundreds of records, so fewer trials must do. */
#define WAITING_US_MAX 16000U

/* Sleeps may take far longer than was asked for. All the trials of a check must still end before it counts as hung. */
#define SLEEPING_US_MAX 1000000U

#define SPOILED_IN_SLEEP (ERRATUM_541 | ERRATUM_1197)

static const struct harm_info {
    const char *expected; /* after the disturbance */
    enum basis basis;     /* by chance, if a healthy part may do it now and then */
    uint32_t errata;      /* that are known to do it in a sleep */
} infos[HARM_KINDS] = {
    [HARM_RECORD] = {"a held record is the same", BASIS_FACT, SPOILED_IN_SLEEP},
    [HARM_VAL] = {"a held record still has Val", BASIS_FACT, SPOILED_IN_SLEEP},
    [HARM_SETTINGS] = {"a unit has its settings and its LVT entry", BASIS_FACT, ERRATUM_1197},
    [HARM_COUNT] = {"a unit has its count", BASIS_CHANCE, SPOILED_IN_SLEEP},
    [HARM_STALL] = {"a unit goes on sampling", BASIS_CHANCE, 0},
    [HARM_EMPTY_NMI] = {"each NMI has a record", BASIS_CHANCE, ERRATUM_1215 | ERRATUM_1197},
    [HARM_NO_RECORD] = {"each tag that the core counts as retired gives a record", BASIS_CHANCE, ERRATUM_1215},
};

void harms_add(struct harms *harms, enum harm harm, uint64_t count, struct harm_example example)
{
    if (!harms->counts[harm]) {
        harms->examples[harm] = example;
    }
    harms->counts[harm] += count;
}

unsigned working_units(const struct check *check)
{
    unsigned working = 0;
    FOR_EACH_UNIT (unit) {
        working |= (unsigned)(check_has(check, units[unit].cap) && !check->failed_stages[unit].info) << unit;
    }
    return working | 1U << UNIT_OP; /* the checks need this one, and prepare() says whether it can sample */
}

static uint64_t ticks_of(const struct check *check, uint64_t microseconds)
{
    return check->suite->run->machine->ticks_per_second * microseconds / US_PER_SECOND;
}

static uint64_t pstate_now(const struct cpu_ops *cpu)
{
    uint64_t status = 0;
    cpu->read_msr(MSR_PSTATE_STATUS, &status);
    return field_get(status, PSTATE_NUMBER);
}

uint64_t pstate_enter(struct check *check, unsigned number)
{
    const struct cpu_ops *cpu = check->sampler->cpu;
    uint64_t deadline = cpu->ticks() + ticks_of(check, PSTATE_CHANGE_US_MAX);
    uint64_t ops = 0;
    if (!cpu->request_pstate(number)) {
        return check_blocked(check, false, "the P-state registers that CPUID advertises raise #GP");
    }
    for (unsigned polls = 0; polls < POLLS_MAX && pstate_now(cpu) != number && cpu->ticks() < deadline; polls++) {
        ops += work_for(check, POLL_OPS);
    }
    return ops;
}

static uint64_t change_pstate(struct check *check, struct disturbance *disturbance)
{
    const struct sampler *sampler = check->sampler;
    uint64_t before = pstate_now(sampler->cpu);
    uint64_t ops = pstate_enter(check, disturbance->requests++ % 2 ? sampler->power.fastest : sampler->power.slowest);
    disturbance->waited_ops += ops;
    disturbance->changes += pstate_now(sampler->cpu) != before;
    return ops;
}

/* The wait for a change brings many records, so the trials without one do the same work for as long. */
static uint64_t wait_as_if_for_a_change(struct check *check, const struct disturbance *disturbance)
{
    uint64_t ops = 0;
    while (ops < disturbance->waited_ops / max_u64(disturbance->requests, 1)) {
        pstate_now(check->sampler->cpu);
        ops += work_for(check, POLL_OPS);
    }
    return ops;
}

bool disturbance_has_time(const struct check *check, const struct disturbance *disturbance)
{
    return disturbance->waited_ticks <
           ticks_of(check, disturbance->changes_pstate ? (uint64_t)WAITING_US_MAX * check->scale : SLEEPING_US_MAX);
}

uint64_t disturb(struct check *check, struct disturbance *disturbance, uint32_t msr, uint64_t value)
{
    const struct cpu_ops *cpu = check->sampler->cpu;
    uint64_t began = cpu->ticks();
    uint64_t ops = 0;
    if (!disturbance->left_out && !disturbance->changes_pstate) {
        disturbance->sleep.msr = msr;
        disturbance->sleep.value = value;
        cpu->sleep(&disturbance->sleep);
    } else if (msr) {
        cpu->write_msr(msr, value);
    }
    if (disturbance->changes_pstate) {
        ops = disturbance->left_out ? wait_as_if_for_a_change(check, disturbance) : change_pstate(check, disturbance);
    }
    disturbance->waited_ticks += cpu->ticks() - began;
    return ops;
}

/* The erratum of this part that does such harm after a sleep, or 0. */
static uint32_t known_cause(const struct check *check, enum harm harm)
{
    return cpu_possible_errata(&check->sampler->ibs) & infos[harm].errata;
}

/*
 * The variance of a difference of two counts is their sum. The first attempt only raises a suspicion, the second asks
 * for two standard deviations, and the last for four. The two sets of trials are not quite alike, so it also takes half
 * as many again. Where a known erratum does the same harm now and then, the first attempt is as strict as the second.
 */
static bool is_beyond_chance(const struct check *check, enum harm harm, uint64_t with, uint64_t without)
{
    bool is_expected = known_cause(check, harm);
    uint64_t deviations = 2 * min_u64(max_u64(check->attempt, is_expected), ATTEMPTS - 1);
    return with > without + without / 2 &&
           (with - without) * (with - without) > deviations * deviations * (with + without);
}

static void judge(struct check *check, const struct disturbance *disturbance, enum harm harm, const struct harms *with,
                  const struct harms *without)
{
    const struct harm_example *example = &with->examples[harm];
    uint64_t usual = without->counts[harm] * with->trials / max_u64(without->trials, 1);
    bool plain_fact = infos[harm].basis == BASIS_FACT && !without->counts[harm];
    if (!with->counts[harm] || !(plain_fact || is_beyond_chance(check, harm, with->counts[harm], usual))) {
        return;
    }
    struct finding finding = {STATUS_FAIL, plain_fact ? BASIS_FACT : BASIS_CHANCE, .origin = &infos[harm],
                              .suspect = check->info->suspect};
    text_format(finding.expected, sizeof finding.expected, "after %s, %s", disturbance->name, infos[harm].expected);
    text_format(finding.observed, sizeof finding.observed,
                "not so %lu times in %u trials, and %lu in %u without it; %s", with->counts[harm], with->trials,
                without->counts[harm], without->trials, example->where);
    if (example->before != example->after) {
        text_append(finding.observed, sizeof finding.observed, " went from 0x%lx to 0x%lx", example->before,
                    example->after);
    }
    sampler_found(check->sampler, finding);
}

/* With UNIT_COUNT, the trials with a held record. */
static void run_trials(struct check *check, struct disturbance *disturbance, enum ibs_unit unit, struct harms *harms)
{
    disturbance->waited_ticks = 0;
    if (unit == UNIT_COUNT) {
        trials_held(check, disturbance, harms);
    } else {
        trials_running(check, disturbance, unit, harms);
    }
}

static void try_one_kind(struct check *check, struct disturbance *disturbance, enum ibs_unit unit)
{
    const char *kind = unit == UNIT_COUNT ? "held" : units[unit].name;
    struct harms with = {0};
    struct harms without = {0};
    uint64_t known = 0;
    uint32_t errata_met = 0;
    run_trials(check, disturbance, unit, &with);
    check_figure(check, with.trials, "%s_trials", kind);
    for (enum harm harm = 0; harm < HARM_KINDS; harm++) {
        uint32_t cause = with.counts[harm] && !disturbance->changes_pstate ? known_cause(check, harm) : 0;
        errata_met |= cause;
        known += bits_if(cause, with.counts[harm]);
        with.counts[harm] = bits_if(!cause, with.counts[harm]);
        if (with.counts[harm] && !without.trials) {
            disturbance->left_out = true;
            run_trials(check, disturbance, unit, &without);
            disturbance->left_out = false;
        }
        if (!check->over) {
            judge(check, disturbance, harm, &with, &without);
        }
    }
    if (known) {
        check_share(check, known, with.trials, "%s_known_erratum_%s", kind, erratum_find(errata_met)->id);
        check->figures.show_an_erratum = true;
    }
}

void disturbance_try(struct check *check, struct disturbance *disturbance)
{
    if (!disturbance->changes_pstate && !check->sampler->cpu->borrow_timer()) {
        check_blocked(check, false, "the local APIC's timer cannot end a halt");
        return;
    }
    try_one_kind(check, disturbance, UNIT_COUNT);
    FOR_EACH_BIT (unit, working_units(check)) {
        try_one_kind(check, disturbance, unit);
    }
}
