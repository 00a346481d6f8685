/* The order of a run: the boot CPU alone, then round after round on all CPUs; and the verdict that it comes to. */
#include "lib/checks/checks.h"

#include "lib/checks/runner.h"
#include "lib/checks/table.h"
#include "lib/run/soak.h"

#define FAILURES_NAMED 6U

struct suite {
    struct runner runner;
    const struct suite_options *options;
    struct overview *overview;
    struct outcome *outcome;
    struct soak soak;
    struct check_tally *tallies; /* one for each check of the table; those that do not run have number 0 */
    size_t tally_count;
    unsigned planned;
    field_set reported_fields;            /* a check that ran has failed or warned for them */
    field_set waived_fields;              /* and was waived */
    const struct check_tally *stopped_in; /* by Esc or --stop-on-fail */
    struct suite_totals totals;
    char failed_ids[CAUSE_SIZE];
    char first_failure[CAUSE_SIZE];
    const char *last_skip;
};

/* One wrong field is lifted by one waiver: of its own check, or of a check that failed for it. */
static void apply_waivers(struct suite *suite, struct check_tally *tally)
{
    const char *list = suite->options->waive;
    field_set field = tally->worst.field;
    bool listed = id_listed(tally->info->id, list);
    suite->reported_fields |= field;
    suite->waived_fields |= listed ? field : 0;
    tally->waived = listed || (field && id_listed(field_rules[__builtin_ctz(field)].id, list)) ||
                    (tally->info->of_field && (field & suite->waived_fields));
}

static void count_failure(struct suite *suite, const struct check_tally *tally)
{
    struct cpu_set cpus = tally_cpus(tally, &suite->runner.suite.machine->board, STATUS_FAIL, STATUS_FAIL);
    unsigned failed = suite->totals.failed++;
    overview_add_failure(suite->overview, tally->info->id, &cpus);
    if (!failed) {
        text_format(suite->first_failure, sizeof suite->first_failure, "%s on cpu %u expected %s, and observed %s",
                    tally->info->id, tally->cpu, tally->worst.expected, tally->worst.observed);
    }
    if (failed <= FAILURES_NAMED) {
        text_append(suite->failed_ids, sizeof suite->failed_ids, "%s%s", failed ? ", " : "",
                    failed < FAILURES_NAMED ? tally->info->id : "and more");
    }
}

static void count_result(struct suite *suite, const struct check_tally *tally)
{
    struct group_overview *group = overview_group(suite->overview, check_group_name(tally->info));
    enum status status = tally->worst.status;
    if (status == STATUS_ERROR) {
        outcome_set(suite->outcome, VERDICT_ERROR, "%s could not run: %s", tally->info->id, tally->worst.observed);
    } else if (status > STATUS_PASS && tally->waived) {
        suite->totals.waived++;
        group->waived++;
    } else if (status == STATUS_FAIL) {
        count_failure(suite, tally);
        group->failed++;
    } else if (status > STATUS_PASS) {
        suite->totals.warned++;
        group->warned++;
    } else if (status == STATUS_PASS) {
        suite->totals.passed++;
        group->passed++;
    } else {
        suite->totals.skipped++;
        group->skipped++;
        suite->last_skip = tally->worst.observed;
    }
}

static void note_coverage(struct suite *suite, const struct check_tally *tally)
{
    struct overview *overview = suite->overview;
    struct cpu_set cpus = tally_cpus(tally, &suite->runner.suite.machine->board, STATUS_PASS, STATUS_FAIL);
    overview->checked = true;
    if (tally->worst.status == STATUS_SKIP || tally->worst.status == STATUS_ERROR || tally->worst.skipped) {
        return;
    }
    overview->tested_caps |= CAP_AVAIL | tally->info->needs | tally->info->also_tests;
    FOR_EACH_CPU (cpu, &cpus) {
        cpu_set_add(&overview->covered, cpu);
    }
}

static void print_result(struct suite *suite, struct check_tally *tally)
{
    if (has_rounds(suite->options) && tally->runs) {
        ktap_heartbeat(&suite->runner.ktap, tally, suite->soak.rounds, soak_elapsed_seconds(&suite->soak));
    }
    apply_waivers(suite, tally);
    ktap_result(&suite->runner.ktap, tally);
    count_result(suite, tally);
    note_coverage(suite, tally);
    tally->printed = true;
}

/* Trouble reaches the log when it is found, once. */
static void tell_early(struct suite *suite, struct check_tally *tally, const char *key)
{
    if (tally->worst.status > max_u64(tally->told, STATUS_PASS)) {
        ktap_early(&suite->runner.ktap, key, tally);
        tally->told = tally->worst.status;
    }
}

/* False if the run ends here. */
static bool goes_on(struct suite *suite, struct check_tally *tally)
{
    apply_waivers(suite, tally);
    bool fails = suite->options->stop_on_fail && tally->worst.status == STATUS_FAIL && !tally->waived;
    if (fails || suite->runner.suite.machine->aborted()) {
        suite->stopped_in = tally;
    }
    return !suite->stopped_in;
}

static bool runs_alone(const struct check_info *info)
{
    return !info->across_cpus && info->company < WITH_ALL && !info->of_field;
}

/* Waking the others may hang the board, so what the boot CPU can tell alone is saved first. */
static void run_boot_cpu(struct suite *suite)
{
    struct cpu_set boot = {0};
    unsigned counts[STATUS_COUNT] = {0};
    cpu_set_add(&boot, suite->runner.suite.machine->board.boot_cpu);
    for (struct check_tally *tally = suite->tallies; tally < suite->tallies + suite->tally_count; tally++) {
        if (!tally->number || !(runs_alone(tally->info) || tally->info->of_field)) {
            continue;
        }
        if (tally->info->of_field) {
            runner_harvest(&suite->runner, tally);
            tally->runs = tally->bad_runs = 0;
        } else {
            runner_run(&suite->runner, tally, &boot);
        }
        counts[tally->worst.status]++;
        tell_early(suite, tally, "alone");
        if (!goes_on(suite, tally)) {
            return;
        }
    }
    out_printf(suite->runner.ktap.out, "# alone: the boot CPU has %u passed, %u failed, %u skipped\n",
               counts[STATUS_PASS] + counts[STATUS_ONCE] + counts[STATUS_WARN],
               counts[STATUS_FAIL] + counts[STATUS_ERROR], counts[STATUS_SKIP]);
}

static void run_round(struct suite *suite, bool boot_cpu_is_done)
{
    struct runner *runner = &suite->runner;
    for (struct check_tally *tally = suite->tallies; tally < suite->tallies + suite->tally_count; tally++) {
        if (!tally->number) {
            continue;
        }
        struct cpu_set cpus = tally->info->across_cpus ? runner->dispatch.chosen : suite->options->cpus;
        if (boot_cpu_is_done && runs_alone(tally->info)) {
            cpu_set_remove(&cpus, runner->suite.machine->board.boot_cpu);
        }
        runner_run(runner, tally, &cpus);
        if (!has_rounds(suite->options)) {
            print_result(suite, tally);
        } else {
            tell_early(suite, tally, "found");
            if (soak_heartbeat_due(&suite->soak)) {
                ktap_heartbeat(&runner->ktap, tally, suite->soak.rounds, soak_elapsed_seconds(&suite->soak));
            }
        }
        if (!goes_on(suite, tally)) {
            return;
        }
    }
}

/* What the oracle has found in a field is never lost, though the run stops or the field's check was not asked for. */
static void harvest(struct suite *suite)
{
    for (struct check_tally *tally = suite->tallies; tally < suite->tallies + suite->tally_count; tally++) {
        if (tally->info->of_field && !tally->printed && (!tally->number || suite->stopped_in)) {
            runner_harvest(&suite->runner, tally);
        }
    }
}

static bool anything_runs(const struct suite *suite)
{
    bool runs = false;
    for (size_t i = 0; i < suite->tally_count; i++) {
        runs |= suite->tallies[i].runs > 0;
    }
    return runs;
}

/* Round n, counted from 0, has the seed plus n. */
static void run_rounds(struct suite *suite)
{
    struct runner *runner = &suite->runner;
    const struct suite_options *options = suite->options;
    suite->soak = soak_begin(runner->suite.machine, options->repeat, options->seconds);
    while (!suite->stopped_in && (!suite->soak.rounds || anything_runs(suite)) && soak_next_round(&suite->soak)) {
        bool first = suite->soak.rounds == 1;
        bool boot_cpu_first = first && cpu_set_count(&options->cpus) > 1 &&
                              cpu_set_has(&options->cpus, runner->suite.machine->board.boot_cpu);
        runner->announces = first;
        runner_begin_round(runner, options->seed + suite->soak.rounds - 1);
        if (boot_cpu_first) {
            run_boot_cpu(suite);
        }
        if (first && !suite->stopped_in) {
            dispatch_gather(&runner->dispatch);
        }
        if (!suite->stopped_in) {
            run_round(suite, boot_cpu_first);
        }
        harvest(suite);
    }
}

static void print_the_rest(struct suite *suite)
{
    const struct out *out = suite->runner.ktap.out;
    for (struct check_tally *tally = suite->tallies; tally < suite->tallies + suite->tally_count; tally++) {
        if (tally->number && !tally->printed && tally->worst.status != STATUS_NONE) {
            print_result(suite, tally);
        }
    }
    if (suite->stopped_in && suite->runner.suite.machine->aborted()) {
        ktap_bail_out(&suite->runner.ktap, "aborted by Esc");
        outcome_set(suite->outcome, VERDICT_ERROR, "aborted by Esc in %s", suite->stopped_in->info->id);
    } else if (suite->stopped_in) {
        ktap_bail_out(&suite->runner.ktap, "stopped at the first failure");
    }
    for (struct check_tally *tally = suite->tallies; tally < suite->tallies + suite->tally_count; tally++) {
        const struct check_result *result = &tally->worst;
        if (!tally->number && result->status == STATUS_FAIL && !(result->field & suite->reported_fields) &&
            !id_listed(tally->info->id, suite->options->waive) && !id_listed(tally->info->id, suite->options->skip)) {
            outcome_warn(suite->outcome, out,
                         "%s was not asked for, and would fail on cpu %u: expected %s, and observed %s",
                         tally->info->id, tally->cpu, result->expected, result->observed);
        }
    }
}

static void print_distances(const struct suite *suite)
{
    struct distances sum = {0};
    FOR_EACH_CPU (cpu, &suite->runner.dispatch.chosen) {
        distances_add(&sum, &suite->runner.suite.checks[cpu]->distances);
    }
    distances_print(&sum, &suite->runner.suite.machine->ibs, suite->runner.ktap.out);
}

static void conclude(struct suite *suite)
{
    const struct suite_totals *totals = &suite->totals;
    suite->outcome->skips += totals->skipped;
    suite->outcome->warnings += totals->warned;
    if (totals->failed) {
        outcome_set(suite->outcome, VERDICT_FAIL, "%u of %u checks failed: %s. %s", totals->failed, suite->planned,
                    suite->failed_ids, suite->first_failure);
    } else if (totals->skipped == suite->planned) {
        outcome_set(suite->outcome, VERDICT_UNSUPPORTED, "every check was skipped; the last: %s", suite->last_skip);
    }
}

/* One block holds the tallies and, after them, their tables by CPU. */
static bool plan(struct suite *suite, const struct machine *machine)
{
    while (check_at(suite->tally_count)) {
        suite->tally_count++;
    }
    size_t cpus = machine->board.cpu_count;
    suite->tallies =
        machine->allocate(suite->tally_count * (sizeof *suite->tallies + cpus), "the results", suite->outcome);
    for (size_t i = 0; suite->tallies && i < suite->tally_count; i++) {
        struct check_tally *tally = &suite->tallies[i];
        tally->info = check_at(i);
        tally->by_cpu = (uint8_t *)(suite->tallies + suite->tally_count) + i * cpus;
        tally->number = check_selected(tally->info, suite->options->only, suite->options->skip) ? ++suite->planned : 0;
    }
    return suite->tallies && (suite->planned || outcome_set(suite->outcome, VERDICT_UNSUPPORTED,
                                                            "every check was skipped: --skip leaves none to run"));
}

struct suite_totals suite_run(const struct machine *machine, const struct suite_options *options,
                              struct overview *overview, const struct out *out, struct outcome *outcome)
{
    struct suite *suite = machine->allocate(sizeof *suite, "the checks", outcome);
    if (!suite) {
        return (struct suite_totals){0};
    }
    suite->options = options;
    suite->overview = overview;
    suite->outcome = outcome;
    if (plan(suite, machine)) {
        if (runner_open(&suite->runner, &(struct ktap){out, machine, options}, outcome)) {
            ktap_plan(&suite->runner.ktap, suite->planned);
            run_rounds(suite);
            print_the_rest(suite);
            print_distances(suite);
            conclude(suite);
        }
        runner_close(&suite->runner);
    }
    struct suite_totals totals = suite->totals;
    machine->release(suite->tallies);
    machine->release(suite);
    return totals;
}
