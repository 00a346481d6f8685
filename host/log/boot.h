/* What a log says of one start of the probe. Its samples are not here, so its size does not depend on them. */
#pragma once

#include "host/io/pool.h"
#include "host/status.h"
#include "lib/format/recording.h"

#define CPUS_MAX        8192
#define FACTS_TEXT_SIZE 2048

/* One `key: value` line. */
struct fact {
    struct fact *next;
    const char *key;
    const char *value;
};

struct facts {
    struct fact *first, *last;
};

/* From best to worst. */
enum mark {
    MARK_NONE, /* of a CPU: the check did not run there */
    MARK_SKIP,
    MARK_PASS,
    MARK_WARN,
    MARK_WAIVED,
    MARK_UNFINISHED, /* it was named, and no result followed */
    MARK_ERROR,
    MARK_FAIL,
    MARK_COUNT,
};

/* CPUs that a check named. With MARK_NONE, they have the mark of the check as a whole. */
struct cpu_range {
    struct cpu_range *next;
    unsigned first, last;
    enum mark mark;
};

struct check {
    struct check *next;
    const char *id;
    enum mark mark;
    const char *remark; /* what follows SKIP, WARN or TODO */
    struct facts facts; /* its diagnostics; perf's lines have the key "perf" */
    LIST_OF(cpu_range) ranges;
};

/* One command of the probe. */
struct step {
    struct step *next;
    const char *name;
    const char *command;
    bool has_result;
    enum verdict verdict;
    const char *detail;
    const char *cause; /* or empty */
    struct facts facts;
    LIST_OF(check) checks;
};

struct boot {
    struct boot *next;
    unsigned number; /* from 1, within its file */
    uint64_t first_line;
    const char *version;
    struct facts identity; /* with what `info` adds */
    struct facts remarks;  /* warnings and notes before the first command */
    bool has_signature, has_caps;
    uint32_t signature, caps;
    const char *machine; /* "virtual machine SIGNATURE", "no hypervisor", or empty */
    LIST_OF(step) steps;
    bool has_verdict;
    enum verdict verdict;
    const char *cause; /* or empty */
    uint64_t skips, warnings;
    bool damaged;
    struct facts problems; /* the first few */
};

void facts_add(struct pool *pool, struct facts *facts, const char *key, const char *value);

/* The first value under `key`, or "". */
const char *facts_find(const struct facts *facts, const char *key);

/* Every value under `key`, joined by spaces: a long value as it was before the probe wrapped it. Returns `text`. */
const char *facts_join(const struct facts *facts, const char *key, char text[FACTS_TEXT_SIZE]);

/* What stood after `piece` before the probe wrapped it: a space, or nothing if a long word was cut. */
const char *wrap_gap(size_t prefix_length, const char *piece);

/* Whether no earlier fact has this one's key. */
bool facts_is_first(const struct facts *facts, const struct fact *fact);

const char *mark_name(enum mark mark);

/* Fills in the mark of each CPU. Returns one more than the highest CPU that the check named. */
unsigned check_marks(const struct check *check, uint8_t marks[CPUS_MAX]);

/* One past the last of the marks from `first` on that are all the same. */
unsigned marks_run_end(const uint8_t *marks, unsigned first, unsigned count);

/* The CPUs that have `mark`, as in 0-4,6. Returns `text`. */
const char *check_cpus_with(const struct check *check, enum mark mark, char text[FACTS_TEXT_SIZE]);

/* Of the part of its id before the dot. */
size_t check_group_length(const struct check *check);

bool step_has_word(const struct step *step, const char *word);

/* By its `samples:` line; 0 without one. */
uint64_t step_samples_kept(const struct step *step);

/* The verdict of the command, or "CUT OFF". */
const char *step_word(const struct step *step);

/* The verdict, unless the log cannot be trusted: then "CUT OFF" or "DAMAGED". */
const char *boot_word(const struct boot *boot);

enum status verdict_status(enum verdict verdict);
enum status boot_status(const struct boot *boot);
bool machine_is_virtual(const char *machine);
