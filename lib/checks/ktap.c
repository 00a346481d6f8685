#include "lib/checks/ktap.h"

#include "lib/base/text.h"
#include "lib/report/cpu_groups.h"
#include "lib/run/soak.h"

#define LINE_SIZE (LINE_COLUMNS + 1)

/* A list of CPUs goes on in another line once it is this long. */
#define CPU_LIST_SIZE      64U
#define PROGRESS_LIST_SIZE 40U

/* More odd CPUs than this are no longer odd, and their list says enough. */
#define ODD_CPUS_MAX 8U

/* A rerun of a rare failure gets so many times the rounds that one took, and a round has at least so many records. */
#define RERUN_FACTOR      16U
#define RECORDS_PER_ROUND 8U
#define RERUN_ROUNDS_MAX  1000000U

void ktap_plan(const struct ktap *ktap, unsigned checks)
{
    out_printf(ktap->out, "KTAP version 1\n1..%u\n", checks);
}

void ktap_start(const struct ktap *ktap, const struct check_info *info, const struct cpu_set *cpus)
{
    char list[PROGRESS_LIST_SIZE];
    out_printf(ktap->out, "# %s cpu %s\n", info->id, cpu_set_format(cpus, list, sizeof list));
}

void ktap_heartbeat(const struct ktap *ktap, const struct check_tally *tally, uint64_t round, uint64_t seconds)
{
    char time[SOAK_TIME_TEXT_SIZE];
    out_printf(ktap->out, "# heartbeat: %s round %lu", tally->info->id, round);
    if (ktap->options->repeat) {
        out_printf(ktap->out, " of %u", ktap->options->repeat);
    } else {
        out_printf(ktap->out, " after %s", soak_format_time(seconds, time));
    }
    out_printf(ktap->out, ", %lu failed\n", tally->bad_runs);
}

void ktap_bail_out(const struct ktap *ktap, const char *reason)
{
    out_printf(ktap->out, "Bail out! %s\n", reason);
}

static void print_cpu(const struct ktap *ktap, const char *key, unsigned number)
{
    char text[CPU_TEXT_SIZE];
    out_printf(ktap->out, "# %s: %s\n", key, cpu_describe(&ktap->machine->board, number, text));
}

/* Groups the CPUs that agree, and names those that did worse than most. Tools rebuild a grid from these lines. */
static void print_groups(const struct ktap *ktap, const struct check_tally *tally)
{
    static const struct {
        const char *word;
        enum status least, most;
    } marks[] = {{"skip", STATUS_SKIP, STATUS_SKIP},
                 {"pass", STATUS_PASS, STATUS_PASS},
                 {"warn", STATUS_ONCE, STATUS_WARN},
                 {"error", STATUS_ERROR, STATUS_ERROR},
                 {"fail", STATUS_FAIL, STATUS_FAIL}};
    const struct board *board = &ktap->machine->board;
    enum status worst = tally->worst.status;
    struct cpu_set cpus = tally_cpus(tally, board, STATUS_SKIP, STATUS_FAIL);
    unsigned asked = cpu_set_count(&cpus);
    struct cpu_set odd = tally_cpus(tally, board, worst, worst);
    unsigned odd_count = cpu_set_count(&odd);
    if (worst <= STATUS_PASS && odd_count == asked) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        char list[CPU_LIST_SIZE];
        cpus = tally_cpus(tally, board, marks[i].least, marks[i].most);
        for (unsigned next = cpu_set_next(&cpus, 0); next < CPUS_MAX;) {
            next = cpu_set_format_from(&cpus, next, list, sizeof list);
            out_printf(ktap->out, "# cpus: %s %s\n", list, marks[i].word);
        }
    }
    if (worst > STATUS_PASS && odd_count <= ODD_CPUS_MAX && 2 * odd_count <= asked) {
        FOR_EACH_CPU (cpu, &odd) {
            print_cpu(ktap, "odd", cpu);
        }
    }
}

/* The same seed gives the same addresses, but on a board not the same samples, so a rare failure needs rounds. */
static uint64_t rerun_rounds(const struct ktap *ktap, const struct check_tally *tally)
{
    uint64_t rounds = tally->worst.field && tally->worst.one_in > 2 ? 1 + tally->worst.one_in / RECORDS_PER_ROUND : 0;
    if (has_rounds(ktap->options) && tally->bad_runs < tally->runs) {
        struct cpu_set cpus = tally_cpus(tally, &ktap->machine->board, STATUS_PASS, STATUS_FAIL);
        uint64_t rounds_run = tally->runs / cpu_set_count(&cpus);
        rounds = max_u64(rounds, rounds_run > tally->bad_runs ? min_u64(rounds_run, tally->runs / tally->bad_runs) : 0);
    }
    return min_u64(rounds * RERUN_FACTOR, RERUN_ROUNDS_MAX);
}

static void print_rerun(const struct ktap *ktap, const char *prefix, const struct check_tally *tally)
{
    const struct suite_options *options = ktap->options;
    const struct check_info *info = tally->worst.found_in ? tally->worst.found_in : tally->info;
    uint64_t rounds = rerun_rounds(ktap, tally);
    char line[CAUSE_SIZE];
    text_format(line, sizeof line, "check --only %s", info->id);
    if (info != tally->info) {
        text_append(line, sizeof line, ",%s", tally->info->id);
    }
    text_append(line, sizeof line, " --seed %lu", tally->seed);
    if (!info->across_cpus && info->company < WITH_ALL) {
        text_append(line, sizeof line, " -C %u", tally->cpu);
    } else if (options->cpu_list) {
        text_append(line, sizeof line, " -C %s", options->cpu_list);
    }
    if (rounds) {
        text_append(line, sizeof line, " --repeat %lu --stop-on-fail", rounds);
    }
    if (options->strict && tally->info->kind == KIND_TREND) {
        text_append(line, sizeof line, " --strict");
    }
    text_append(line, sizeof line, "%s%s",
                tally->worst.status == STATUS_FAIL && tally->worst.skipped ? " --no-skips" : "", options->msr_options);
    out_wrapped(ktap->out, prefix, line);
}

void ktap_early(const struct ktap *ktap, const char *key, const struct check_tally *tally)
{
    const struct check_result *result = &tally->worst;
    char prefix[LINE_SIZE];
    char text[SENTENCE_SIZE + CAUSE_SIZE];
    text_format(prefix, sizeof prefix, "# %s: ", key);
    text_format(text, sizeof text, "%s %s on cpu %u: expected %s, and observed %s", tally->info->id,
                result->status >= STATUS_ERROR ? "failed" : "warned", tally->cpu, result->expected, result->observed);
    out_wrapped(ktap->out, prefix, text);
    if (has_rounds(ktap->options)) {
        wrong_record_print(&result->record, &ktap->machine->image, prefix, ktap->out);
        print_rerun(ktap, prefix, tally);
    }
}

static void print_trouble(const struct ktap *ktap, const struct check_tally *tally)
{
    const struct check_result *result = &tally->worst;
    out_wrapped(ktap->out, "# claim: ", tally->info->claim);
    out_wrapped(ktap->out, "# expected: ", result->expected);
    out_wrapped(ktap->out, "# observed: ", result->observed);
    print_cpu(ktap, "where", tally->cpu);
    if (result->found_in) {
        out_printf(ktap->out, "# during: %s\n", result->found_in->id);
    }
    if (has_rounds(ktap->options)) {
        out_printf(ktap->out, "# rounds: %lu of %lu failed\n", tally->bad_runs, tally->runs);
    }
    if (result->suspect) {
        out_wrapped(ktap->out, "# suspect: ", result->suspect);
    }
    wrong_record_print(&result->record, &ktap->machine->image, "# ", ktap->out);
    print_rerun(ktap, "# rerun: ", tally);
}

static void append_directive(const struct check_tally *tally, char line[LINE_SIZE])
{
    const struct check_result *result = &tally->worst;
    if (result->status == STATUS_SKIP) {
        text_append(line, LINE_SIZE, " # SKIP %s", result->observed);
    } else if (result->status == STATUS_ERROR) {
        text_append(line, LINE_SIZE, " # ERROR");
    } else if (tally->waived) {
        text_append(line, LINE_SIZE, " # TODO waived%s", result->status == STATUS_PASS ? ", but passed" : "");
    } else if (result->status == STATUS_ONCE || result->status == STATUS_WARN) {
        text_append(line, LINE_SIZE, " # WARN %s", result->observed);
    }
}

void ktap_result(const struct ktap *ktap, const struct check_tally *tally)
{
    const struct check_result *result = &tally->worst;
    bool not_ok = result->status >= STATUS_ERROR || (tally->waived && result->status > STATUS_PASS);
    char line[LINE_SIZE];
    text_format(line, sizeof line, "%sok %u %s", not_ok ? "not " : "", tally->number, tally->info->id);
    append_directive(tally, line);

    print_groups(ktap, tally);
    if (result->status > STATUS_PASS) {
        print_trouble(ktap, tally);
    } else if (result->status == STATUS_SKIP && text_length(line) == LINE_COLUMNS) {
        out_wrapped(ktap->out, "# skipped: ", result->observed);
    }
    if (!ktap->options->brief) {
        out_wrapped(ktap->out, "# figures: ", result->figures);
    }
    out_wrapped(ktap->out, "# census: ", result->census);
    out_printf(ktap->out, "%s\n", line);
}
