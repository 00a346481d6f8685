#include "lib/commands/record/conclude.h"

#include "lib/base/text.h"
#include "lib/report/cpu_groups.h"

#define LIST_TEXT_SIZE 40
#define TAIL_SIZE      (LIST_TEXT_SIZE + sizeof ". 4096 of 4096 CPUs did not pass: ")

/* Skips a number, in either base. */
static const char *after_number(const char *text)
{
    if (is_digit(*text)) {
        while (digit_value(*text) < HEXADECIMAL || *text == 'x') {
            text++;
        }
    }
    return text;
}

/* In the same field, or for the same reason but for its figures. */
static bool ended_alike(const struct participant *a, const struct participant *b)
{
    if (a->outcome.verdict != b->outcome.verdict || a->failed_field || b->failed_field) {
        return a->failed_field && a->failed_field == b->failed_field;
    }
    const char *left = after_number(a->outcome.cause);
    const char *right = after_number(b->outcome.cause);
    while (*left && *left == *right) {
        left = after_number(left + 1);
        right = after_number(right + 1);
    }
    return *left == *right;
}

static void add_group(const struct recorder *recorder, unsigned first, struct cpu_set *left, struct cpu_groups *groups)
{
    const struct participant *leader = &recorder->participants[first];
    struct cpu_set members = {0};
    bool differ = false;
    FOR_EACH_CPU (cpu, left) {
        const struct participant *other = &recorder->participants[cpu];
        if (other->sampled == leader->sampled && ended_alike(leader, other)) {
            differ |= !text_equal(leader->outcome.cause, other->outcome.cause);
            cpu_set_add(&members, cpu);
            cpu_set_remove(left, cpu);
        }
    }
    char text[CAUSE_SIZE];
    text_format(text, sizeof text, "%s ", verdict_name(leader->outcome.verdict));
    if (differ) {
        text_append(text, sizeof text, "alike; on cpu %u: ", first);
    }
    if (leader->outcome.verdict != VERDICT_PASS) {
        text_append(text, sizeof text, "%s", leader->outcome.cause);
    } else if (leader->sampled) {
        text_append(text, sizeof text, "with %u samples each", recorder->options.samples);
    } else {
        text_append(text, sizeof text, "working beside them, not sampled");
    }
    FOR_EACH_CPU (cpu, &members) {
        cpu_groups_add(groups, cpu, text);
    }
}

static void print_groups(const struct recorder *recorder, struct cpu_set left)
{
    struct invocation *run = recorder->run;
    struct cpu_groups groups = {.board = &run->machine->board};
    groups.group_of = run->machine->allocate(groups.board->cpu_count, "the CPUs", &run->outcome);
    if (groups.group_of) {
        FOR_EACH_CPU (cpu, &left) {
            add_group(recorder, cpu, &left, &groups);
        }
        cpu_groups_print(&groups, run->out, "cpus: ");
    }
    run->machine->release(groups.group_of);
}

/* The first CPU with the worst verdict gives the cause. */
static void set_cause(const struct recorder *recorder, const struct participant *worst, const struct cpu_set *done)
{
    struct invocation *run = recorder->run;
    enum verdict verdict = worst->outcome.verdict;
    struct cpu_set same = {0};
    FOR_EACH_CPU (cpu, done) {
        if (recorder->participants[cpu].outcome.verdict == verdict) {
            cpu_set_add(&same, cpu);
        }
    }
    char place[CPU_TEXT_SIZE] = "";
    char head[CAUSE_SIZE];
    char tail[TAIL_SIZE] = "";
    unsigned chosen = cpu_set_count(&recorder->dispatch.chosen);
    if (chosen > 1) {
        char list[LIST_TEXT_SIZE];
        text_format(tail, sizeof tail, ". %u of %u CPUs %s: %s", cpu_set_count(&same), chosen,
                    verdict == VERDICT_FAIL ? "failed" : "ended so", cpu_set_format(&same, list, sizeof list));
    }
    if (run->machine->board.cpu_count > 1) {
        cpu_describe(&run->machine->board, worst->cpu, place);
    }
    text_format(head, sizeof head - text_length(tail), "%s%s%s", place, *place ? ": " : "", worst->outcome.cause);
    outcome_set(&run->outcome, verdict, "%s%s", head, tail);
    if (verdict == VERDICT_FAIL) {
        overview_add_failure(run->overview, "record", &same);
    }
}

void recorder_conclude(const struct recorder *recorder, const struct cpu_set *done)
{
    struct invocation *run = recorder->run;
    const struct participant *worst = NULL;
    unsigned passed = 0;
    FOR_EACH_CPU (cpu, done) {
        const struct participant *self = &recorder->participants[cpu];
        enum verdict verdict = self->outcome.verdict;
        worst = verdict > (worst ? worst->outcome.verdict : VERDICT_PASS) ? self : worst;
        passed += self->sampled && verdict == VERDICT_PASS;
        if (self->sampled && (verdict == VERDICT_PASS || verdict == VERDICT_FAIL)) {
            cpu_set_add(&run->overview->covered, cpu);
        }
    }
    if (run->command->cpus || cpu_set_count(&recorder->dispatch.chosen) > 1) {
        print_groups(recorder, *done);
    }
    if (worst) {
        set_cause(recorder, worst, done);
    }
    text_format(run->detail, sizeof run->detail, "%u of %u CPUs", passed, cpu_set_count(&recorder->sampled));
}
