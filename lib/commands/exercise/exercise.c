#include "lib/commands/exercise/exercise.h"

#include "lib/commands/exercise/failure.h"
#include "lib/commands/exercise/reproducer.h"
#include "lib/commands/exercise/table.h"
#include "lib/run/soak.h"

/* For each CPU: 20 to 30 s in QEMU. Fewer would often put no streaming store under its filter. */
#define PROGRAMS_DEFAULT 56U

#define LINE_SIZE     500
#define CPU_TEXT_SIZE 200

struct exercise {
    struct workers workers;
    struct shrinker shrinker;
    struct reproducer reproducer;
    struct coverage coverage;
    struct soak soak;
};

static bool must_stop(const struct workers *workers)
{
    return workers->run->command->stop_on_fail && workers->run->outcome.verdict == VERDICT_FAIL;
}

static void report_news(struct exercise *exercise, unsigned cpu)
{
    struct workers *workers = &exercise->workers;
    const struct symptoms *seen = &workers->by_cpu[cpu]->seen;
    for (symptom_set news = seen->once & ~workers->warned; news; news &= news - 1) {
        workers->warned |= BIT(first_symptom(news));
        failure_warn(workers, cpu, first_symptom(news));
    }
    for (symptom_set news = seen->failing & ~workers->failed; news; news &= news - 1) {
        workers->failed |= BIT(first_symptom(news));
        failure_report(workers, &exercise->shrinker, cpu, first_symptom(news));
    }
}

static void print_totals(const struct exercise *exercise, const char *key)
{
    const struct workers *workers = &exercise->workers;
    uint64_t programs = 0;
    uint64_t records = 0;
    uint64_t failures = 0;
    FOR_EACH_CPU (cpu, &workers->run->cpus) {
        const struct worker *worker = workers->by_cpu[cpu];
        programs += worker->programs;
        records += worker->tester.sampler.records;
        for (unsigned symptom = 0; symptom < SYMPTOM_COUNT; symptom++) {
            failures += worker->counts[symptom].failing;
        }
    }
    char time[SOAK_TIME_TEXT_SIZE];
    char line[LINE_SIZE];
    text_format(line, sizeof line, "%s, programs %lu, records %lu, failures %lu",
                soak_format_time(soak_elapsed_seconds(&exercise->soak), time), programs, records, failures);
    out_wrapped(workers->run->out, key, line);
}

static void run_programs(struct exercise *exercise)
{
    struct workers *workers = &exercise->workers;
    struct invocation *run = workers->run;
    exercise->soak = soak_begin(run->machine, 0, run->command->seconds);
    while (!must_stop(workers) && soak_next_round(&exercise->soak) && still_wanted(run->machine, &run->outcome)) {
        struct cpu_set cpus = workers_advance(workers);
        if (!cpu_set_count(&cpus)) {
            return;
        }
        FOR_EACH_CPU (cpu, &cpus) {
            report_news(exercise, cpu);
        }
        if (soak_heartbeat_due(&exercise->soak)) {
            print_totals(exercise, "heartbeat: ");
        }
    }
}

/* Returns the CPUs that it names. */
static struct cpu_set print_repeats(const struct workers *workers, unsigned symptom, bool failing)
{
    struct cpu_set cpus = {0};
    uint64_t programs = 0;
    uint32_t kinds = 0;
    FOR_EACH_CPU (cpu, &workers->run->cpus) {
        const struct symptom_count *count = &workers->by_cpu[cpu]->counts[symptom];
        if (failing ? count->failing : count->once) {
            programs += failing ? count->failing : count->once;
            kinds |= failing ? count->kinds : 0;
            cpu_set_add(&cpus, cpu);
        }
    }
    char list[CPU_TEXT_SIZE];
    char line[LINE_SIZE];
    text_format(line, sizeof line, "%s %s in %lu program%s on cpu %s", symptom_id(symptom),
                failing ? "failed" : "was wrong without repeating", programs, programs == 1 ? "" : "s",
                cpu_set_format(&cpus, list, sizeof list));
    for (const char *separator = ", at: "; kinds; kinds &= kinds - 1, separator = ", ") {
        text_append(line, sizeof line, "%s%s", separator, kind_names[__builtin_ctz(kinds)]);
    }
    out_wrapped(workers->run->out, "repeats: ", line);
    return cpus;
}

/* Returns the CPUs that have neither failed nor stopped. */
static struct cpu_set conclude_symptoms(const struct workers *workers)
{
    struct cpu_set passed = workers->working;
    for (symptom_set rest = workers->warned; rest; rest &= rest - 1) {
        print_repeats(workers, first_symptom(rest), false);
    }
    for (symptom_set rest = workers->failed; rest; rest &= rest - 1) {
        struct cpu_set failing = print_repeats(workers, first_symptom(rest), true);
        overview_add_failure(workers->run->overview, symptom_id(first_symptom(rest)), &failing);
        FOR_EACH_CPU (cpu, &failing) {
            cpu_set_remove(&passed, cpu);
        }
    }
    return passed;
}

static void conclude(struct exercise *exercise)
{
    const struct workers *workers = &exercise->workers;
    struct invocation *run = workers->run;
    const struct repertoire *repertoire = NULL;
    FOR_EACH_CPU (cpu, &run->cpus) {
        const struct worker *worker = workers->by_cpu[cpu];
        coverage_merge(&exercise->coverage, &worker->coverage);
        if (worker->programs) {
            cpu_set_add(&run->overview->covered, cpu);
            repertoire = repertoire ? repertoire : &worker->repertoire;
        }
    }
    if (repertoire && !workers->replay) {
        table_print(&exercise->coverage, repertoire, run->out);
    }
    struct cpu_set unharmed = conclude_symptoms(workers);
    unsigned passed = 0;
    FOR_EACH_CPU (cpu, &unharmed) {
        const struct worker *worker = workers->by_cpu[cpu];
        passed += worker->tester.program_records > 0;
        if (worker->programs && !worker->tester.program_records) {
            outcome_set(&run->outcome, VERDICT_FAIL, "cpu %u gave no record of any program's own code", cpu);
        }
    }
    print_totals(exercise, "summary: ");
    text_format(run->detail, sizeof run->detail, "%u of %u CPUs", passed, workers->count);
}

static bool open_replay(struct exercise *exercise, struct invocation *run)
{
    if (!reproducer_load(run->machine, run->command->exercise.replay, &exercise->reproducer, &run->outcome)) {
        return false;
    }
    exercise->workers.replay = &exercise->reproducer.listing;
    exercise->workers.programs = run->command->seconds ? 0 : max_u64(run->command->exercise.programs, 1);
    out_printf(run->out, "replay: a program that failed %s\n", exercise->reproducer.symptom);
    return true;
}

/* A pass means less if the program could not have the memory in which it failed. */
static void note_stand_ins(const struct workers *workers)
{
    const struct listing *listing = workers->replay;
    const struct slices *slices = &workers->arena.slices[cpu_set_next(&workers->run->cpus, 0)];
    for (const struct insn *insn = listing->insns; insn < listing->insns + listing->program.insn_count; insn++) {
        const struct window *wanted = &listing->windows[insn->window];
        struct window granted = slices_grant(slices, *wanted);
        if (insn->address_rule == ADDRESS_FIXED && (granted.pages != wanted->pages || granted.reach != wanted->reach)) {
            outcome_warn(&workers->run->outcome, workers->run->out, "this board has no %s for the program, so %s",
                         wanted->pages == PAGES_1G ? "free GiB" : "far memory",
                         wanted->pages == PAGES_1G ? "2M pages stand in" : "near memory stands in");
            return;
        }
    }
}

void exercise_run(struct invocation *run)
{
    const struct command *command = run->command;
    struct exercise *exercise = run->machine->allocate(sizeof *exercise, "the programs", &run->outcome);
    if (!exercise) {
        return;
    }
    struct workers *workers = &exercise->workers;
    workers->run = run;
    workers->programs = command->exercise.programs || command->seconds ? command->exercise.programs : PROGRAMS_DEFAULT;
    if (!command->exercise.replay || open_replay(exercise, run)) {
        if (workers_open(workers)) {
            if (workers->replay) {
                note_stand_ins(workers);
            }
            run_programs(exercise);
            conclude(exercise);
        }
        workers_close(workers);
    }
    run->machine->release(exercise);
}
