/* The runner: each selected check, for each round, on each of its CPUs. */
#include "lib/check/check.h"
#include "lib/cli/cpu_list.h"

#include "lib/check/ktap.h"
#include "lib/check/roll_call.h"
#include "lib/check/roster.h"
#include "lib/check/table.h"

#define HEARTBEAT_SECONDS 5U

/* The roll call names this many CPUs in a line, which keeps a large board's default run short. */
#define ROLL_CALL_BATCH_CPUS 64U

#define FAILURES_NAMED 6U

struct run {
    const struct machine *machine;
    const struct command *command;
    struct ktap ktap;
    struct roster roster;
    struct roll_call roll_call;
    bool roll_called;
    uint64_t roll_call_seed;
    uint64_t heartbeat_ticks; /* when the next is due */
    struct result result;
    struct check_totals totals;
    char failed_ids[CAUSE_SIZE];
    char first_failure[CAUSE_SIZE];
    struct exam exam;
};

static bool selected(const struct check_options *options, const struct check *check)
{
    return (!options->only || check_listed(check, options->only)) && !check_listed(check, options->skip);
}

static void add_finding(struct run *run, struct finding *finding, unsigned cpu, uint64_t seed)
{
    struct result *result = &run->result;
    if (finding->status == STATUS_WARN && run->command->check.strict) {
        finding->status = STATUS_FAIL;
    }
    if (result->by_cpu[cpu] == STATUS_NONE || finding->status > result->by_cpu[cpu]) {
        result->by_cpu[cpu] = finding->status;
    }
    if (!result->any || finding->status > result->finding.status) {
        result->any = true;
        result->finding = *finding;
        result->cpu = cpu;
        result->seed = seed;
    }
    result->rounds += finding->status != STATUS_SKIP;
    result->bad_rounds += finding->status > STATUS_PASS;
}

static bool on_the_roll(const struct run *run, unsigned cpu)
{
    return cpu < run->machine->board.cpu_count && roster_has(&run->roster, run->result.check, cpu) &&
           !run->roster.cpus[cpu].lost_in;
}

static void call_the_roll(struct run *run, uint64_t seed, bool announce)
{
    roll_call_begin(&run->roll_call, run->machine);
    unsigned named_until = 0;
    for (unsigned cpu = 0; cpu < run->machine->board.cpu_count && !run->machine->aborted(); cpu++) {
        if (!on_the_roll(run, cpu)) {
            continue;
        }
        if (announce && cpu >= named_until) {
            for (named_until = cpu; named_until - cpu < ROLL_CALL_BATCH_CPUS && on_the_roll(run, named_until);) {
                named_until++;
            }
            ktap_start(&run->ktap, run->result.check, cpu, named_until - 1);
        }
        roll_call_visit(&run->roll_call, &run->exam, cpu, seed);
    }
    roll_call_end(&run->roll_call, run->machine);
    run->roll_called = true;
    run->roll_call_seed = seed;
}

/* False if the CPU's visit did not end. */
static bool compare_cpu(struct run *run, unsigned cpu, uint64_t seed, struct finding *finding)
{
    if (!run->roll_called || run->roll_call_seed != seed) {
        call_the_roll(run, seed, seed == run->command->seed);
    }
    const struct cpu_report *report = &run->roll_call.reports[cpu];
    if (report->visited) {
        run->result.check->compare(&run->roll_call, cpu, finding);
    }
    return finding_take_outcome(finding, &report->visit);
}

static void run_on_cpu(struct run *run, unsigned cpu, uint64_t seed)
{
    const struct check *check = run->result.check;
    struct finding finding = finding_new(check->kind);
    bool ended = true;

    if (!roster_admits(&run->roster, check, cpu, &finding)) {
        /* The finding says why. */
    } else if (check->compare) {
        ended = compare_cpu(run, cpu, seed, &finding);
    } else {
        if (seed == run->command->seed) {
            ktap_start(&run->ktap, check, cpu, cpu);
        }
        ended = examine(&run->exam, check, cpu, seed);
        finding = run->exam.finding;
    }
    if (!ended) {
        roster_note_broken_visit(&run->roster, check, cpu);
    }
    add_finding(run, &finding, cpu, seed);
}

static void beat_if_due(struct run *run, uint32_t round)
{
    uint64_t now = run->machine->ticks();
    if (round && (now >= run->heartbeat_ticks || round + 1 == run->command->check.repeat)) {
        ktap_heartbeat(&run->ktap, &run->result, round + 1);
        run->heartbeat_ticks = now + HEARTBEAT_SECONDS * run->machine->ticks_per_second;
    }
}

/* Round n has the seed plus n. False if Esc cut it short. */
static bool run_rounds(struct run *run)
{
    const struct machine *machine = run->machine;
    for (uint32_t round = 0; round < run->command->check.repeat && (!round || run->result.rounds); round++) {
        for (unsigned cpu = 0; cpu < machine->board.cpu_count; cpu++) {
            if (roster_has(&run->roster, run->result.check, cpu)) {
                if (machine->aborted()) {
                    return false;
                }
                run_on_cpu(run, cpu, run->command->seed + round);
            }
        }
        beat_if_due(run, round);
    }
    return !machine->aborted();
}

static void count_failure(struct run *run)
{
    const struct result *result = &run->result;
    if (!run->totals.failed) {
        text_format(run->first_failure, sizeof run->first_failure, "%s on cpu %u expected %s, and observed %s",
                    result->check->id, result->cpu, result->finding.expected, result->finding.observed);
    }
    if (run->totals.failed <= FAILURES_NAMED) {
        text_append(run->failed_ids, sizeof run->failed_ids, "%s%s", run->totals.failed ? ", " : "",
                    run->totals.failed < FAILURES_NAMED ? result->check->id : "and more");
    }
    run->totals.failed++;
}

static void count_result(struct run *run, struct outcome *outcome)
{
    const struct result *result = &run->result;
    enum status status = result->finding.status;
    if (status == STATUS_ERROR) {
        outcome_set(outcome, VERDICT_ERROR, "%s could not run: %s", result->check->id, result->finding.observed);
    } else if (status > STATUS_PASS && result->waived) {
        run->totals.waived++;
    } else if (status == STATUS_FAIL) {
        count_failure(run);
    } else {
        run->totals.skipped += status == STATUS_SKIP;
        run->totals.passed += status == STATUS_PASS;
        run->totals.warned += status == STATUS_WARN;
    }
}

static bool run_check(struct run *run, const struct check *check, struct outcome *outcome)
{
    struct result *result = &run->result;
    unsigned cpu_count = run->machine->board.cpu_count;
    *result = (struct result){.check = check,
                              .number = result->number + 1,
                              .waived = check_listed(check, run->command->check.waive),
                              .by_cpu = result->by_cpu};
    for (unsigned cpu = 0; cpu < cpu_count; cpu++) {
        result->by_cpu[cpu] = STATUS_NONE;
    }
    bool finished = run_rounds(run);
    /* A failure that a soak has already seen is not lost to Esc. */
    if (finished || result->finding.status > STATUS_PASS) {
        ktap_result(&run->ktap, result);
        count_result(run, outcome);
    }
    for (unsigned cpu = 0; cpu < cpu_count; cpu++) {
        if (result->by_cpu[cpu] == STATUS_FAIL) {
            roster_note_failure(&run->roster, check, cpu);
        }
    }
    return finished;
}

static void conclude(const struct run *run, unsigned planned, struct outcome *outcome)
{
    const struct check_totals *totals = &run->totals;
    outcome->skips += totals->skipped;
    outcome->warnings += totals->warned;
    if (totals->failed) {
        outcome_set(outcome, VERDICT_FAIL, "%u of %u checks failed: %s. %s", totals->failed, planned, run->failed_ids,
                    run->first_failure);
    } else if (totals->skipped == planned) {
        outcome_set(outcome, VERDICT_UNSUPPORTED, "every check was skipped; the last: %s",
                    run->result.finding.observed);
    }
}

static void run_selected(struct run *run, struct outcome *outcome)
{
    const struct check_options *options = &run->command->check;
    unsigned planned = 0;
    for (size_t i = 0; check_at(i); i++) {
        planned += selected(options, check_at(i));
    }
    if (!planned) {
        outcome_set(outcome, VERDICT_UNSUPPORTED, "every check was skipped: --skip leaves none to run");
        return;
    }
    ktap_plan(&run->ktap, planned);
    for (size_t i = 0; check_at(i); i++) {
        if (selected(options, check_at(i)) && !run_check(run, check_at(i), outcome)) {
            ktap_bail_out(&run->ktap, "aborted by Esc");
            outcome_set(outcome, VERDICT_ERROR, "aborted by Esc in %s", check_at(i)->id);
            break;
        }
    }
    conclude(run, planned, outcome);
}

/* One block holds the run and, after it, its three tables by CPU. */
static struct run *run_new(const struct machine *machine, struct outcome *outcome)
{
    size_t cpus = machine->board.cpu_count;
    size_t per_cpu = sizeof(struct cpu_report) + sizeof(struct cpu_state) + sizeof(enum status);
    struct run *run = machine->allocate(sizeof *run + cpus * per_cpu, "the checks' records", outcome);
    if (run) {
        run->machine = run->roster.machine = run->exam.machine = machine;
        run->roll_call.reports = (struct cpu_report *)(run + 1);
        run->roster.cpus = (struct cpu_state *)(run->roll_call.reports + cpus);
        run->result.by_cpu = (enum status *)(run->roster.cpus + cpus);
        run->heartbeat_ticks = machine->ticks() + HEARTBEAT_SECONDS * machine->ticks_per_second;
    }
    return run;
}

struct check_totals check_run(const struct machine *machine, const struct command *command, const struct out *out,
                              struct outcome *outcome)
{
    bool cpus_exist = !command->cpus || cpu_list_fits(command->cpus, &machine->board, outcome);
    struct run *run = cpus_exist ? run_new(machine, outcome) : NULL;
    if (!run) {
        return (struct check_totals){0};
    }
    run->command = command;
    run->ktap = (struct ktap){out, machine, command};
    roster_select(&run->roster, command->cpus);
    run_selected(run, outcome);

    struct check_totals totals = run->totals;
    machine->release(run);
    return totals;
}
