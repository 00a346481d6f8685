#include "lib/check/ktap.h"

#include "lib/base/text.h"
#include "lib/decode/decode.h"
#include "lib/report/cpu_groups.h"

#define LINE_SIZE (LINE_COLUMNS + 1)

/* A list of CPUs goes on in another line once it is this long. */
#define CPU_LIST_COLUMNS 52U

/* More odd CPUs than this are no longer odd, and their list says enough. */
#define ODD_CPUS_MAX 8U

static const char *const status_words[STATUS_COUNT] = {
    [STATUS_SKIP] = "skip",   [STATUS_PASS] = "pass", [STATUS_WARN] = "warn",
    [STATUS_ERROR] = "error", [STATUS_FAIL] = "fail",
};

void ktap_plan(const struct ktap *ktap, unsigned checks)
{
    out_printf(ktap->out, "KTAP version 1\n1..%u\n", checks);
}

void ktap_start(const struct ktap *ktap, const struct check *check, unsigned first_cpu, unsigned last_cpu)
{
    if (first_cpu == last_cpu) {
        out_printf(ktap->out, "# %s cpu %u\n", check->id, first_cpu);
    } else {
        out_printf(ktap->out, "# %s cpu %u-%u\n", check->id, first_cpu, last_cpu);
    }
}

void ktap_heartbeat(const struct ktap *ktap, const struct result *result, uint32_t round)
{
    out_printf(ktap->out, "# heartbeat: %s round %u of %u, %lu failed\n", result->check->id, round,
               ktap->command->check.repeat, result->bad_rounds);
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

/* Tools rebuild a grid of checks by CPU from these lines, so each is whole and no list is ever cut short. */
static void print_group(const struct ktap *ktap, const enum status *by_cpu, enum status status)
{
    unsigned count = ktap->machine->board.cpu_count;
    char list[LINE_SIZE] = "";
    for (unsigned cpu = 0; cpu < count; cpu++) {
        bool first = cpu == 0 || by_cpu[cpu - 1] != status;
        bool last = cpu + 1 == count || by_cpu[cpu + 1] != status;
        if (by_cpu[cpu] == status && (first || last)) {
            text_append(list, sizeof list, "%s%u", !first ? "-" : *list ? "," : "", cpu);
        }
        if (*list && last && (cpu + 1 == count || (by_cpu[cpu] == status && text_length(list) >= CPU_LIST_COLUMNS))) {
            out_printf(ktap->out, "# cpus: %s %s\n", list, status_words[status]);
            *list = '\0';
        }
    }
}

/* Groups the CPUs that agree, and names those that did worse than most. */
static void print_groups(const struct ktap *ktap, const struct result *result)
{
    unsigned cpu_count = ktap->machine->board.cpu_count;
    unsigned sizes[STATUS_NONE + 1] = {0};
    for (unsigned cpu = 0; cpu < cpu_count; cpu++) {
        sizes[result->by_cpu[cpu]]++;
    }
    unsigned asked = cpu_count - sizes[STATUS_NONE];
    enum status worst = result->finding.status;
    if (worst <= STATUS_PASS && sizes[worst] == asked) {
        return;
    }
    for (enum status status = STATUS_SKIP; status < STATUS_COUNT; status++) {
        print_group(ktap, result->by_cpu, status);
    }
    bool few = worst > STATUS_PASS && sizes[worst] <= ODD_CPUS_MAX && 2 * sizes[worst] <= asked;
    for (unsigned cpu = 0; few && cpu < cpu_count; cpu++) {
        if (result->by_cpu[cpu] == worst) {
            print_cpu(ktap, "odd", cpu);
        }
    }
}

struct commented {
    const struct out *out;
    bool inside_line;
};

static void write_commented(void *context, const char *text, size_t length)
{
    struct commented *commented = context;
    while (length) {
        size_t piece = 1;
        while (piece < length && text[piece - 1] != '\n') {
            piece++;
        }
        out_printf(commented->out, "%s%.*s", commented->inside_line ? "" : "# ", (int)piece, text);
        commented->inside_line = text[piece - 1] != '\n';
        text += piece;
        length -= piece;
    }
}

static void print_record(const struct ktap *ktap, const struct finding *finding)
{
    uint64_t address = sample_address(&finding->ibs, finding->unit, &finding->sample);
    const struct insn *site = kernel_site_at(finding->kernel, address);
    char symbol[SYMBOL_TEXT_SIZE];
    struct commented commented = {ktap->out, false};

    out_printf(ktap->out, "# record: %s%s%s\n", symbol_format(&ktap->machine->image, address, symbol), site ? " " : "",
               site ? site->mnemonic : "");
    decode_sample(&(struct out){write_commented, &commented}, &finding->ibs, finding->unit, &finding->sample);
}

/* A comparison needs the other CPUs too, so it is rerun on the same list. */
static void print_rerun(const struct ktap *ktap, const struct result *result)
{
    const struct command *command = ktap->command;
    char line[CAUSE_SIZE];
    text_format(line, sizeof line, "check --only %s --seed %lu", result->check->id, result->seed);
    if (!result->check->compare) {
        text_append(line, sizeof line, " -C %u", result->cpu);
    } else if (command->cpus) {
        text_append(line, sizeof line, " -C %s", command->cpus);
    }
    if (command->check.strict && result->check->kind == KIND_TREND) {
        text_append(line, sizeof line, " --strict");
    }
    out_wrapped(ktap->out, "# rerun: ", line);
}

static void print_trouble(const struct ktap *ktap, const struct result *result)
{
    const struct finding *finding = &result->finding;
    out_wrapped(ktap->out, "# claim: ", result->check->claim);
    out_wrapped(ktap->out, "# expected: ", finding->expected);
    out_wrapped(ktap->out, "# observed: ", finding->observed);
    print_cpu(ktap, "where", result->cpu);
    if (ktap->command->check.repeat > 1) {
        out_printf(ktap->out, "# rounds: %lu of %lu failed\n", result->bad_rounds, result->rounds);
    }
    if (result->check->suspect && finding->status != STATUS_ERROR && !finding->from_driver) {
        out_wrapped(ktap->out, "# suspect: ", result->check->suspect);
    }
    if (finding->kernel) {
        print_record(ktap, finding);
    }
    print_rerun(ktap, result);
}

static void append_directive(const struct result *result, char line[LINE_SIZE])
{
    const struct finding *finding = &result->finding;
    if (finding->status == STATUS_SKIP) {
        text_append(line, LINE_SIZE, " # SKIP %s", finding->observed);
    } else if (finding->status == STATUS_ERROR) {
        text_append(line, LINE_SIZE, " # ERROR");
    } else if (result->waived) {
        text_append(line, LINE_SIZE, " # TODO waived%s", finding->status == STATUS_PASS ? ", but passed" : "");
    } else if (finding->status == STATUS_WARN) {
        text_append(line, LINE_SIZE, " # WARN %s", finding->observed);
    }
}

void ktap_result(const struct ktap *ktap, const struct result *result)
{
    const struct finding *finding = &result->finding;
    bool not_ok = finding->status >= STATUS_ERROR || (result->waived && finding->status == STATUS_WARN);
    char line[LINE_SIZE];

    text_format(line, sizeof line, "%sok %u %s", not_ok ? "not " : "", result->number, result->check->id);
    append_directive(result, line);
    print_groups(ktap, result);
    if (finding->status > STATUS_PASS) {
        print_trouble(ktap, result);
    } else if (finding->status == STATUS_SKIP && text_length(line) == LINE_COLUMNS) {
        out_wrapped(ktap->out, "# skipped: ", finding->observed);
    }
    if (ktap->command->kind == COMMAND_CHECK) {
        out_wrapped(ktap->out, "# figures: ", finding->figures);
    }
    out_wrapped(ktap->out, "# census: ", finding->census);
    out_printf(ktap->out, "%s\n", line);
}
