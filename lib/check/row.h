/* One check is one row: what it claims, what it needs, the work that forces an answer, and how that is judged. */
#pragma once

#include "lib/machine.h"

struct evidence;
struct field;
struct finding;
struct selector;
struct roll_call;

enum check_kind {
    KIND_RULE,        /* one valid counter-example is a FAIL */
    KIND_TREND,       /* a warning, or with --strict a FAIL */
    KIND_OBSERVATION, /* reported as measured */
};

/* Who says that the claim holds. */
enum check_source {
    FROM_REGISTERS, /* AMD's description of the register */
    FROM_LINUX,     /* what Linux's driver or perf relies on */
    FROM_ZEN6,      /* AMD's Linux patches for Zen 6 */
    FROM_WORKLOAD,  /* what the work must do on any such core */
    FROM_NOWHERE,   /* public documents leave it open */
};

/* How many of the chosen records must meet an expectation. */
enum share {
    IN_EVERY,
    IN_NEARLY_ALL, /* all but a few: for a 16-bit latency, which may wrap */
    IN_MOST,       /* more than half */
    IN_SOME,       /* at least one; sampling goes on until it comes or the budget ends */
};

struct expectation {
    const struct field *field;
    uint64_t value; /* unless the field knows its own right value */
    enum share share;
};

/* clang-format off */
#define TRIAL(...)          {__VA_ARGS__} /* for a macro that stands for a trial */
#define EVERY(field, value) {&(field), value, IN_EVERY}
#define NEARLY_ALL(field)   {&(field), 1, IN_NEARLY_ALL}
#define MOST(field, value)  {&(field), value, IN_MOST}
#define SOME(field, value)  {&(field), value, IN_SOME}
#define RIGHT(field)        {&(field), 0, IN_EVERY}
/* clang-format on */

#define EXPECTATIONS_MAX 7
#define TRIALS_MAX       36

/* One window of sampling. Each has the data registers zeroed first, so it holds no leftovers of another. */
struct trial {
    const char *kernel;
    const char *label;      /* names its figures; with one, each expected flag is counted in a figure too */
    struct ibs_event event; /* period 0 asks for the usual one; ops are counted unless `count_cycles` */
    bool count_cycles;
    bool polled;
    bool code_high;
    bool both_halves; /* each call runs high or low, at random */
    enum page_size pages;
    enum memory_type memory;
    enum placement placement;
    uint32_t stride;    /* of a stream kernel; 0 stores back to back */
    uint32_t footprint; /* of check_scattered: a power of two, which is warmed up first */

    const struct selector *chosen; /* the records that speak to the claim; NULL takes those at marked instructions */
    unsigned wanted;               /* of them; 0 asks for the usual number */
    unsigned periods;              /* a fixed budget of work, after which any number of records is enough */
    bool follows_control;          /* likewise, with the work set by the last trial that had no filter */

    struct expectation expect[EXPECTATIONS_MAX];

    bool optional; /* left out where the CPU or the board cannot run it */
    bool (*suits)(const struct board *board);
};

#define TRIALS(...)                                                                                                    \
    .trials = (const struct trial[]){__VA_ARGS__},                                                                     \
    .trial_count = sizeof((const struct trial[]){__VA_ARGS__}) / sizeof(struct trial)

struct check {
    const char *id; /* group.name; lab scripts depend on it */
    const char *claim;
    enum check_kind kind;
    enum check_source source;

    uint32_t needs;        /* capabilities */
    enum generation since; /* for a field that no capability announces */
    uint32_t spoiled_by;   /* errata */

    uint32_t gate_of;    /* CAP_OP_SAM, CAP_FETCH_SAM or both: once this fails, later checks of those units skip */
    const char *suspect; /* whom to ask when it fails, where that is not simply the silicon */

    const struct trial *trials;
    size_t trial_count;

    /* At most one of these three. With none, the trials' expectations are the judge. */
    void (*judge)(const struct evidence *trials, size_t count, struct finding *finding);
    /* Drives the registers itself, inside the visit. The first trial is ready to run, and has not been sampled. */
    void (*procedure)(const struct cpu_ops *cpu, struct evidence *trial, struct finding *finding);
    /* Judges one CPU against the others. */
    void (*compare)(const struct roll_call *roll_call, unsigned cpu, struct finding *finding);
};

#define BOTH_UNITS (CAP_OP_SAM | CAP_FETCH_SAM)

struct check_group {
    const char *name;
    const char *subject;
    const struct check *checks;
    size_t count;
};
