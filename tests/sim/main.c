/* ibssim: one start of the probe on a simulated board. docs/dev/model.md describes it. */
#include "lib/board/srat.h"
#include "lib/commands/commands.h"
#include "lib/report/screen.h"
#include "lib/report/times.h"
#include "lib/run/add_up.h"
#include "lib/version.h"
#include "tests/sim/board/physical.h"
#include "tests/sim/machine/costs.h"
#include "tests/sim/machine/machine.h"
#include "tests/sim/model/model.h"

#include <stdio.h>
#include <string.h>

#define MODEL_OPTIONS_SIZE 8192
#define SOCKET_MIB         (1536 * KIB)
#define LEAST_NODE_MIB     16U
#define MOST_MEMORY_MIB    (16 * MIB)
#define WORD_BITS          64
#define DEFAULT_NS         2U

enum exit_status {
    EXIT_PASS,
    EXIT_OTHER_VERDICT,
    EXIT_NOT_TO_BE_TRUSTED
};

static const char usage[] =
    "usage: ibssim [KEY=VALUE ...] [-- COMMAND LINE]\n"
    "  smp=N sockets=N         threads and sockets of the board\n"
    "  nodes=N ccx=N threads=N nodes of a socket, CCXs of a node, threads of a core\n"
    "  far_nodes=N             nodes with memory and no CPUs\n"
    "  node_mib=N              memory of a node; by default a socket has 1.5 TiB\n"
    "  ns=N                    nanoseconds that an instruction takes\n"
    "  folder=PATH             the stick, with any ibsprobe.cfg; by default files stay in memory\n"
    "  esc_ms=N                presses Esc at that time on the board\n"
    "  secure_boot=1           Secure Boot is on\n"
    "  odd_gap=N               an odd record every N to 1.5 N records, but not in a second look\n"
    "  no_sums=1               wrong records do not add up over the run\n"
    "  stop=1                  exits at the first FAIL\n"
    "Any other key is the model's. A word ';' begins another command.\n"
    "Exit status: 0 for PASS, 1 for another verdict, 2 for none that can be trusted.\n";

/* The board's clock has no battery, so that the same run gives the same log. */
static const struct date power_on_date = {.year = 2000, .month = 1, .day = 1};

static struct firmware_options firmware;
static const char *folder, *log_path;
static uint64_t odd_gap, no_sums;
static char model_options[MODEL_OPTIONS_SIZE];

static void take_option(const char *word)
{
    static uint64_t stop;
    static const struct {
        const char *key;
        uint64_t *number, least, most;
    } numbers[] = {
        {"smp", &shape.cpus, 1, BOARD_CPUS_MAX},
        {"sockets", &shape.sockets, 1, NODES_MAX},
        {"nodes", &shape.nodes, 1, NODES_MAX},
        {"ccx", &shape.ccxs, 1, BOARD_CPUS_MAX},
        {"threads", &shape.threads, 1, 2},
        {"far_nodes", &shape.far_nodes, 0, NODES_MAX},
        {"node_mib", &shape.node_mib, LEAST_NODE_MIB, MOST_MEMORY_MIB},
        {"ns", &shape.ns_per_instruction, 1, MICROSECOND},
        {"esc_ms", &firmware.esc_ms, 1, UINT32_MAX},
        {"secure_boot", &firmware.secure_boot, 0, 1},
        {"odd_gap", &odd_gap, 1, UINT32_MAX},
        {"no_sums", &no_sums, 0, 1},
        {"stop", &stop, 0, 1},
    };
    struct span value = span_of(word), key = span_cut(&value, '=');
    if (!value.text) {
        give_up("'%s' is not KEY=VALUE\n%s", word, usage);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct outcome outcome = {0};
        if (!span_is(key, numbers[i].key)) {
            continue;
        }
        if (!span_number_in(value, numbers[i].key, numbers[i].least, numbers[i].most, numbers[i].number, &outcome)) {
            give_up("%s", outcome.cause);
        }
        console_state.stops_at_fail = stop;
        return;
    }
    if (span_is(key, "folder")) {
        folder = value.text;
    } else if (strlen(model_options) + strlen(word) + 1 < sizeof model_options) {
        text_append(model_options, sizeof model_options, " %s", word);
    } else {
        give_up("the model's options are longer than %d characters", MODEL_OPTIONS_SIZE);
    }
}

static void settle_shape(void)
{
    uint64_t least_cpus = shape.sockets * shape.nodes * shape.ccxs * shape.threads;
    shape.cpus = shape.cpus ? shape.cpus : least_cpus;
    shape.node_mib = shape.node_mib ? shape.node_mib : SOCKET_MIB / shape.nodes;
    if (shape.cpus % least_cpus || shape.cpus > BOARD_CPUS_MAX) {
        give_up("smp must be at most %u, and a multiple of sockets * nodes * ccx * threads, which is %lu",
                BOARD_CPUS_MAX, least_cpus);
    }
    if (shape_nodes() > NODES_MAX || shape_nodes() * shape.node_mib > MOST_MEMORY_MIB) {
        give_up("a board has at most %u nodes and %lu TiB", NODES_MAX, MOST_MEMORY_MIB / MIB);
    }
}

/* As on a board, the file counts only if the command line gives nothing. */
static bool read_config(struct script *script, const struct storage *storage, struct outcome *outcome)
{
    static const char *const names[] = {"ibsprobe.cfg", "ibsprobe.cfg.txt"};
    static uint8_t bytes[SCRIPT_BYTES_MAX];
    size_t size = sizeof bytes;

    for (size_t i = 0; i < COUNT_OF(names) && script_is_empty(script); i++) {
        FILE *file = storage_stream(names[i], "r");
        if (file) {
            fclose(file);
            return storage->read(names[i], bytes, &size, outcome) &&
                   script_read_text(script, charset_detect(bytes, size), names[i], outcome);
        }
    }
    return true;
}

static bool read_script(struct script *script, char **words, const struct storage *storage, struct outcome *outcome)
{
    static char text[SCRIPT_BYTES_MAX];
    for (; *words; words++) {
        text_append(text, sizeof text, "%s ", strcmp(*words, ";") == 0 ? "\n" : *words);
    }
    script->bad_lines.out = &console;
    return script_read_text(script, charset_detect(text, strlen(text)), NULL, outcome) &&
           read_config(script, storage, outcome) && script_finish(script, outcome) &&
           (script->boots <= 1 ||
            outcome_set(outcome, VERDICT_ERROR, "--boots resets the board, which the simulation cannot; use QEMU"));
}

static void paint_nothing(enum paint paint)
{
    (void)paint;
}

static void print_verdict(const struct session *session)
{
    char line[VERDICT_LINE_SIZE];
    out_wrapped(&console, "cause: ", session->outcome.cause);
    screen_print(&(struct screen){.outcome = &session->outcome,
                                  .identity = session->identity,
                                  .machine = session->ran ? session->machine : NULL,
                                  .results = &session->results,
                                  .marks = session->marks,
                                  .diagnosis = session->diagnosis,
                                  .stores = &session->stores,
                                  .log_path = log_path,
                                  .out = &console,
                                  .paint = paint_nothing});
    console_print_last_line(screen_verdict_line(&session->outcome, session->identity, session->marks, line));
}

static void print_figures(void)
{
    struct model_counts counts = model_counts();
    fflush(stdout);
    fprintf(stderr, "sim: threads=%lu address_bits=%d board_ms=%lu log_bytes=%lu peak_kib=%lu\n", shape.cpus,
            WORD_BITS - __builtin_clzll(shape_node_start(shape_nodes()) - 1), board_ns / MILLISECOND,
            console_state.bytes, (memory_use.peak_bytes + memory_use.driver_bytes) / KIB);
    fprintf(stderr, "sim: evidence_bytes=%lu evidence_ms=%lu\n", appended_bytes, appending_ns / MILLISECOND);
    fprintf(stderr, "sim: steps=%lu wakes=%lu flushes=%lu instructions=%lu tags=%lu records=%lu odd=%lu\n",
            step_counts.steps, step_counts.wakes, console_state.flushes, counts.instructions, counts.tags,
            counts.records, counts.lone_odd_records);
}

__typeof__(add_up_wrong_records) real_add_up __asm__("__real_add_up_wrong_records"), optional_add_up
    __asm__("__wrap_add_up_wrong_records");

/* `make healthy-boards` makes far more odd records than a healthy part has. Their sum would rightly be a FAIL. */
void optional_add_up(struct tally *const *tallies, unsigned count, struct result like, struct results *results)
{
    if (!no_sums) {
        real_add_up(tallies, count, like, results);
    }
}

/* What each failure is about, which `make masking` needs to tell one defect's from another's. */
static void print_failures(const struct results *results)
{
    FOR_EACH_RESULT (result, results, 0) {
        const struct finding *finding = &result->finding;
        if (result_ending(result) == ENDING_FAILED) {
            fprintf(stderr, "failed: %s %d/%d/%s\n", result_is_waivable(result) ? finding->id : "-", finding->field,
                    finding->field ? 0 : finding->rule, finding->field || finding->rule ? "" : finding->id);
        }
    }
}

int main(int count, char **words)
{
    static struct script script;
    static struct machine machine;
    static struct identity identity;
    static struct session session = {.machine = &machine, .identity = &identity, .out = &console};

    shape = (struct shape){.sockets = 1, .nodes = 1, .ccxs = 1, .threads = 1, .ns_per_instruction = DEFAULT_NS};
    for (words += count > 0; *words && strcmp(*words, "--") != 0; words++) {
        take_option(*words);
    }
    settle_shape();
    if (!model_open(model_options, odd_gap)) {
        return EXIT_NOT_TO_BE_TRUSTED;
    }
    machine_open(&machine, &identity, &firmware);
    machine.storage = storage_open(folder);
    identity.label = script.label;

    out_printf(&console, "ibsprobe: begin %s\nformat: %d\n", IBSPROBE_VERSION, LOG_FORMAT_VERSION);
    bool parsed = read_script(&script, *words ? words + 1 : words, machine.storage, &session.outcome);
    if (parsed && commands_need_machine(&script)) {
        log_path = script.quiet ? console_be_quiet(machine.storage) : NULL;
        date_print(&power_on_date, &console);
        identity_print(&identity, &machine, &console);
    }
    if (parsed) {
        commands_run(&script, &session);
    }
    if (session.ran) {
        duration_print(&machine, 0, &console);
    }
    print_verdict(&session);
    print_figures();
    print_failures(&session.results);
    results_release(&session.results);
    if (memory_use.bytes) {
        give_up("the probe has not released %lu KiB", memory_use.bytes / KIB);
    }
    if (model_counts().misuses) {
        return EXIT_NOT_TO_BE_TRUSTED;
    }
    return session.outcome.verdict == VERDICT_PASS ? EXIT_PASS : EXIT_OTHER_VERDICT;
}
