#include "lib/commands/exercise/failure.h"

#include "lib/commands/exercise/reproducer.h"
#include "lib/commands/exercise/show.h"
#include "lib/report/wrong_record.h"

#define LINE_SIZE     800
#define CPU_TEXT_SIZE 200

static void print_heading(const struct workers *workers, const char *what, const struct cpu_set *cpus)
{
    const struct command *command = workers->run->command;
    unsigned first = cpu_set_next(cpus, 0);
    uint64_t number = workers->by_cpu[first]->number;
    char list[CPU_TEXT_SIZE];
    char line[LINE_SIZE];
    text_format(line, sizeof line, "%s on cpu %s", what, cpu_set_format(cpus, list, sizeof list));
    if (!workers->replay) {
        text_append(line, sizeof line, ", in program %lu, after %lu records", number,
                    workers->by_cpu[first]->tester.sampler.records);
    }
    out_wrapped(workers->run->out, "failure: ", line);

    if (workers->replay) {
        text_format(line, sizeof line, "exercise --replay \"%s\" -C %u", command->exercise.replay, first);
    } else {
        text_format(line, sizeof line, "exercise --seed %lu --from %lu -n 1 -C %u", command->seed, number, first);
    }
    msr_options_append(&command->registers, line, sizeof line);
    out_wrapped(workers->run->out, "rerun: ", line);
}

void failure_report_stop(const struct workers *workers, const struct cpu_set *cpus)
{
    struct invocation *run = workers->run;
    const struct outcome *outcome = &workers->by_cpu[cpu_set_next(cpus, 0)]->outcome;
    char list[CPU_TEXT_SIZE];
    if (outcome->verdict != VERDICT_UNSUPPORTED) {
        print_heading(workers, "the run stopped", cpus);
        out_wrapped(run->out, "observed: ", outcome->cause);
    }
    if (outcome->verdict == VERDICT_FAIL) {
        overview_add_failure(run->overview, "exercise", cpus);
    }
    outcome_set(&run->outcome, outcome->verdict, "cpu %s: %s", cpu_set_format(cpus, list, sizeof list), outcome->cause);
}

struct sentences {
    char expected[SENTENCE_SIZE], observed[SENTENCE_SIZE];
};

static void describe(const struct shrinker *shrinker, struct sentences *text)
{
    const struct symptoms *symptoms = &shrinker->symptoms;
    if (shrinker->symptom < FIELD_COUNT) {
        wrong_record_expected(&symptoms->fields[shrinker->symptom].shown, text->expected);
        wrong_record_observed(&symptoms->fields[shrinker->symptom], text->observed);
    } else if (shrinker->symptom == SYMPTOM_SILENT) {
        text_format(text->expected, SENTENCE_SIZE, "records from %s", unit_name(symptoms->silent_unit));
        text_format(text->observed, SENTENCE_SIZE, "none, with no filter, in several starts");
    } else {
        const struct insn *insn = program_insn_at(&shrinker->best.program, symptoms->dropped.offset);
        char event[EVENT_TEXT_SIZE];
        text_format(text->expected, SENTENCE_SIZE, "about %u records%s%s with %s, as the same work gave with no filter",
                    symptoms->dropped.due, insn ? " of " : "", insn ? insn->mnemonic : "",
                    event_format(&shrinker->best.events[symptoms->dropped.unit], event));
        text_format(text->observed, SENTENCE_SIZE, "%u records", symptoms->dropped.passed);
    }
}

static void print_details(const struct shrinker *shrinker)
{
    struct invocation *run = shrinker->workers->run;
    const struct symptoms *symptoms = &shrinker->symptoms;
    unsigned symptom = shrinker->symptom;
    struct sentences text;
    describe(shrinker, &text);
    out_wrapped(run->out, "expected: ", text.expected);
    out_wrapped(run->out, "observed: ", text.observed);
    show_code(&shrinker->best, symptom_offset(symptoms, symptom), run->out);
    show_setting(&shrinker->best, &symptoms->job, &shrinker->workers->by_cpu[shrinker->cpu]->repertoire.ibs, run->out);
    if (symptom < FIELD_COUNT) {
        wrong_record_print(&symptoms->fields[symptom].shown, &run->machine->image, "", run->out);
        if (field_rules[symptom].suspect) {
            out_wrapped(run->out, "suspect: ", field_rules[symptom].suspect);
        }
    }
    outcome_set(&run->outcome, VERDICT_FAIL, "%s failed on cpu %u: expected %s, and observed %s", symptom_id(symptom),
                shrinker->cpu, text.expected, text.observed);
}

/* The file asks for what this CPU had, not for what the generator wanted. */
static void save(struct shrinker *shrinker)
{
    const struct invocation *run = shrinker->workers->run;
    const struct slices *slices = &shrinker->workers->arena.slices[shrinker->cpu];
    for (unsigned i = 0; i < BASE_WINDOWS; i++) {
        shrinker->best.windows[i] = slices_grant(slices, shrinker->best.windows[i]);
    }
    struct outcome outcome = {0};
    const char *path = reproducer_save(run->machine, &shrinker->best, symptom_id(shrinker->symptom), &outcome);
    char line[LINE_SIZE];
    text_format(line, sizeof line, "the program was not saved: %s", outcome.cause);
    out_wrapped(run->out, path ? "saved: " : "note: ", path ? path : line);
}

static void print_scope(const struct shrinker *shrinker)
{
    struct workers *workers = shrinker->workers;
    struct test test = shrinker_test(shrinker);
    struct cpu_set others = workers->working;
    cpu_set_remove(&others, shrinker->cpu);
    unsigned tried = cpu_set_count(&others);
    if (!tried || workers->run->machine->aborted()) {
        out_printf(workers->run->out, "scope: cpu %u; no other CPU was tried\n", shrinker->cpu);
        return;
    }
    struct cpu_set failing = workers_retry(workers, &others, &test);
    unsigned count = cpu_set_count(&failing);
    FOR_EACH_CPU (cpu, &failing) {
        workers->by_cpu[cpu]->counts[shrinker->symptom].failing++;
    }
    cpu_set_add(&failing, shrinker->cpu);
    char list[CPU_TEXT_SIZE];
    char line[LINE_SIZE];
    text_format(line, sizeof line, "%s: the program fails on cpu %s, %u of the %u tried",
                count == tried ? "all CPUs"
                : count        ? "some CPUs"
                               : "one CPU",
                cpu_set_format(&failing, list, sizeof list), count + 1, tried + 1);
    out_wrapped(workers->run->out, "scope: ", line);
}

void failure_report(struct workers *workers, struct shrinker *shrinker, unsigned cpu, unsigned symptom)
{
    const struct worker *worker = workers->by_cpu[cpu];
    struct cpu_set cpus = {0};
    cpu_set_add(&cpus, cpu);
    /* These reach the stick before the next step, which a broken part may not survive. */
    print_heading(workers, symptom_id(symptom), &cpus);

    shrinker->workers = workers;
    shrinker->cpu = cpu;
    shrinker->symptom = symptom;
    shrinker->symptoms = worker->seen;
    shrinker->best = workers->replay ? *workers->replay : worker->listing;
    listing_finish(&shrinker->best);
    if (workers->replay) {
        print_details(shrinker);
        return;
    }
    shrink(shrinker);
    out_printf(workers->run->out, "shrunk: from %u instructions to %u, beside the loop and padding\n",
               listing_length(&shrinker->whole), listing_length(&shrinker->best));
    print_details(shrinker);
    save(shrinker);
    print_scope(shrinker);
}

void failure_warn(const struct workers *workers, unsigned cpu, enum field field)
{
    struct invocation *run = workers->run;
    const struct worker *worker = workers->by_cpu[cpu];
    const struct field_result *result = &worker->seen.fields[field];
    struct sentences text;
    char program[sizeof ", in program 18446744073709551615"] = "";
    if (!workers->replay) {
        text_format(program, sizeof program, ", in program %lu", worker->number);
    }
    outcome_warn(&run->outcome, run->out, "%s on cpu %u%s: expected %s, and observed %s", symptom_id(field), cpu,
                 program, wrong_record_expected(&result->shown, text.expected),
                 wrong_record_observed(result, text.observed));
    wrong_record_print(&result->shown, &run->machine->image, "", run->out);
}
