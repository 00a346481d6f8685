#include "lib/checks/runner.h"

#include "lib/base/text.h"
#include "lib/checks/company.h"
#include "lib/checks/look.h"

static const uint32_t unit_caps[UNIT_COUNT] = {[UNIT_OP] = CAP_OP_SAM, [UNIT_FETCH] = CAP_FETCH_SAM};

static bool open_cpu(struct runner *runner, unsigned cpu, unsigned slice, struct outcome *outcome)
{
    const struct machine *machine = runner->suite.machine;
    struct runner_cpu *own = machine->allocate(sizeof *own, "the checks' records", outcome);
    if (!own) {
        return false;
    }
    struct check *check = runner->suite.checks[cpu] = &own->check;
    check->suite = &runner->suite;
    check->number = cpu;
    check->ibs = machine->ibs;
    check->memory.slice = slice;
    check->sampler.machine = machine;
    check->sampler.cpu_count = cpu_set_count(&runner->dispatch.chosen);
    return cpu_memory_open(&check->memory, machine, cpu, outcome);
}

bool runner_open(struct runner *runner, const struct ktap *ktap, struct outcome *outcome)
{
    const struct machine *machine = runner->suite.machine = ktap->machine;
    runner->ktap = *ktap;
    runner->dispatch =
        (struct dispatch){machine, ktap->out, "# ", ktap->options->cpus, .one_at_a_time = ktap->options->one_at_a_time};
    cpu_set_add(&runner->dispatch.chosen, machine->board.boot_cpu);
    runner->suite.chosen = runner->dispatch.chosen;
    runner->suite.partial = ktap->options->only || ktap->options->skip;
    runner->suite.checks = machine->allocate(machine->board.cpu_count * sizeof(struct check *), "the CPUs", outcome);
    if (!runner->suite.checks || !dispatch_open(&runner->dispatch, outcome)) {
        return false;
    }
    unsigned slices = 0;
    FOR_EACH_CPU (cpu, &runner->dispatch.chosen) {
        if (!open_cpu(runner, cpu, slices++, outcome)) {
            return false;
        }
    }
    board_memory_open(&runner->suite.memory, machine, slices);
    return true;
}

void runner_close(struct runner *runner)
{
    const struct machine *machine = runner->suite.machine;
    dispatch_close(&runner->dispatch);
    board_memory_close(&runner->suite.memory, machine);
    for (unsigned cpu = 0; runner->suite.checks && cpu < machine->board.cpu_count; cpu++) {
        if (runner->suite.checks[cpu]) {
            cpu_memory_close(&runner->suite.checks[cpu]->memory, machine);
            machine->release(runner_cpu(runner, cpu));
        }
    }
    machine->release(runner->suite.checks);
}

void runner_begin_round(struct runner *runner, uint64_t seed)
{
    runner->seed = seed;
    FOR_EACH_CPU (cpu, &runner->dispatch.chosen) {
        struct runner_cpu *own = runner_cpu(runner, cpu);
        own->failed_gate[UNIT_OP] = own->failed_gate[UNIT_FETCH] = NULL;
        own->check.surveyed = false;
        memset(own->check.history, 0, sizeof own->check.history);
    }
}

/* A check of no unit in particular is ruled out only by a stage that both depend on. */
static const struct check_info *failed_gate(const struct runner_cpu *own, const struct check_info *info)
{
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        const struct check_info *gate = own->failed_gate[unit];
        if (gate && ((info->needs & unit_caps[unit]) || (gate->gate_of == BOTH_UNITS && !info->across_cpus))) {
            return gate;
        }
    }
    return NULL;
}

/* False, with a result that says why, if the check cannot tell anything on this CPU. */
static bool admit(struct runner *runner, struct runner_cpu *own)
{
    struct check *check = &own->check;
    const struct check_info *info = check->info;
    const struct check_info *gate = failed_gate(own, info);
    if (cpu_set_has(&runner->dispatch.lost, check->number)) {
        /* The first check reports a CPU that never woke, and so does the one that says that every CPU answers. */
        bool reports = !own->lost_in || (info->across_cpus && !info->needs);
        own->lost_in = own->lost_in ? own->lost_in : info;
        return reports ? check_outcome(check, &runner->dispatch.ends[check->number].outcome)
                       : check_skip(check, "cpu %u was lost in %s", check->number, own->lost_in->id);
    }
    if (gate) {
        return check_skip(check, "%s failed", gate->id);
    }
    if ((info->across_cpus || info->company >= WITH_ALL) && cpu_set_count(&runner->dispatch.chosen) < 2) {
        return check_skip(check, "needs two CPUs");
    }
    if (info->company >= WITH_ALL && !runner->dispatch.together) {
        return check_skip(check, "needs the CPUs to run at once");
    }
    return check_applies(check, &runner->suite.machine->ibs);
}

static void note(const struct runner *runner, struct check_tally *tally, struct check_result *result, unsigned cpu)
{
    const struct suite_options *options = runner->ktap.options;
    if (result->status == STATUS_WARN && options->strict) {
        result->status = STATUS_FAIL;
    }
    if (result->status == STATUS_SKIP && options->no_skips) {
        text_format(result->expected, sizeof result->expected, "no skip, as --no-skips asks");
        result->status = STATUS_FAIL;
        result->suspect = NULL;
        result->skipped = true;
    }
    tally_note(tally, result, cpu, runner->seed);
}

/* Those that find no partner have no result, unless none finds one. */
static struct cpu_set pair_off(struct runner *runner, struct check_tally *tally, struct cpu_set free)
{
    enum company company = tally->info->company;
    struct check **checks = runner->suite.checks;
    struct cpu_set paired = {0};
    unsigned first = cpu_set_next(&free, 0);
    FOR_EACH_CPU (cpu, &free) {
        unsigned partner = company_partner(&runner->suite.machine->board, company, cpu, &free);
        if (partner < CPUS_MAX) {
            checks[cpu]->partner = checks[partner];
            checks[partner]->partner = checks[cpu];
            cpu_set_add(&paired, cpu);
            cpu_set_add(&paired, partner);
            cpu_set_remove(&free, partner);
        }
    }
    if (first < CPUS_MAX && !cpu_set_count(&paired)) {
        check_skip(checks[first], "needs %s", company_needs(company));
        note(runner, tally, &checks[first]->result, first);
    }
    return paired;
}

static bool wants_another_look(const struct check_result *result)
{
    return result->status > STATUS_PASS && result->grounds != GROUNDS_SETTLED;
}

/* A claim is broken only if every look finds it so. */
static void weigh_look(struct check_result *so_far, const struct check_result *fresh, unsigned look)
{
    bool settled_and_worse = fresh->grounds == GROUNDS_SETTLED && fresh->status > max_u64(so_far->status, STATUS_PASS);
    if (look && !wants_another_look(so_far) && !settled_and_worse) {
        return;
    }
    if (look && fresh->status <= STATUS_PASS && so_far->grounds == GROUNDS_FACT) {
        so_far->status = STATUS_ONCE;
        so_far->grounds = GROUNDS_SETTLED;
        text_append(so_far->observed, sizeof so_far->observed, "; it did not repeat");
        return;
    }
    *so_far = *fresh;
}

/* Returns the CPUs of the next look: those that need it, and those whom they need. */
static struct cpu_set look_once(struct runner *runner, const struct check_info *info, unsigned look,
                                const struct cpu_set *cpus)
{
    struct cpu_set again = {0};
    bool needs_all = false;
    look_around(runner, info->before);
    look_run(runner, info, look, cpus);
    look_around(runner, info->after);
    FOR_EACH_CPU (cpu, cpus) {
        struct runner_cpu *own = runner_cpu(runner, cpu);
        if (info->conclude && own->check.result.status == STATUS_PASS) {
            info->conclude(&own->check);
        }
        weigh_look(&own->result, &own->check.result, look);
        if (wants_another_look(&own->result)) {
            cpu_set_add(&again, cpu);
            cpu_set_add(&again, own->check.partner ? own->check.partner->number : cpu);
            needs_all |= info->company == WITH_ALL || info->across_cpus;
        }
    }
    again = needs_all ? *cpus : again;
    FOR_EACH_CPU (cpu, &runner->dispatch.lost) {
        cpu_set_remove(&again, cpu);
    }
    return again;
}

/* Adds what the oracle found in this check's records to what it found before. */
static void keep_history(struct check *check, const struct check_info *info)
{
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        struct field_history *history = &check->history[field];
        const struct field_result *found = &check->sampler.fields[field];
        uint64_t judged = history->result.judged + found->judged;
        uint64_t wrong = history->result.wrong + found->wrong;
        if (found->state > history->result.state) {
            *history = (struct field_history){*found, info->of_field ? NULL : info};
        }
        history->result.judged = judged;
        history->result.wrong = wrong;
    }
    sampler_forget(&check->sampler);
}

static void finish(struct runner *runner, struct check_tally *tally, unsigned cpu)
{
    struct runner_cpu *own = runner_cpu(runner, cpu);
    const struct check_info *info = tally->info;
    keep_history(&own->check, info);
    if (info->of_field && own->result.status == STATUS_PASS) {
        const struct field_history *history = &own->check.history[info->field];
        check_field(&own->check, info->field, &history->result, history->found_in);
        if (!history->result.judged) {
            check_skip(&own->check, "no record gives %s", field_rules[info->field].name);
        }
        own->result = own->check.result;
    }
    for (size_t unit = 0; unit < UNIT_COUNT; unit++) {
        if (own->result.status == STATUS_FAIL && (info->gate_of & unit_caps[unit])) {
            own->failed_gate[unit] = info;
        }
    }
    note(runner, tally, &own->result, cpu);
}

void runner_run(struct runner *runner, struct check_tally *tally, const struct cpu_set *cpus)
{
    const struct check_info *info = tally->info;
    struct cpu_set admitted = {0};
    FOR_EACH_CPU (cpu, cpus) {
        struct runner_cpu *own = runner_cpu(runner, cpu);
        look_begin(&own->check, info, 0);
        own->check.partner = NULL;
        own->check.measure = 0;
        if (admit(runner, own)) {
            cpu_set_add(&admitted, cpu);
        } else {
            note(runner, tally, &own->check.result, cpu);
        }
    }
    runner->suite.running = info->company > WITH_ALL ? pair_off(runner, tally, admitted) : admitted;
    struct cpu_set looking = runner->suite.running;
    for (unsigned look = 0; look < LOOKS && cpu_set_count(&looking); look++) {
        looking = look_once(runner, info, look, &looking);
    }
    FOR_EACH_CPU (cpu, &runner->suite.running) {
        finish(runner, tally, cpu);
    }
}

void runner_harvest(struct runner *runner, struct check_tally *tally)
{
    const struct check_info *info = tally->info;
    FOR_EACH_CPU (cpu, &runner->dispatch.chosen) {
        struct runner_cpu *own = runner_cpu(runner, cpu);
        const struct field_history *history = &own->check.history[info->field];
        look_begin(&own->check, info, 0);
        if (!failed_gate(own, info) && !check_field(&own->check, info->field, &history->result, history->found_in)) {
            note(runner, tally, &own->check.result, cpu);
        }
    }
}
