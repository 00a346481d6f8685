/* What the table says of a check: its claim, what it needs, and the function that tests it. */
#pragma once

#include "lib/ibs/cpu.h"
#include "lib/oracle/field.h"

struct check;

enum check_kind {
    KIND_RULE,        /* a FAIL, once it has repeated */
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

/* Who else may run meanwhile, or must. */
enum company {
    WITH_ANY,
    WITH_QUIET_CORE, /* its siblings wait */
    WITH_QUIET_CCX,  /* so does every CPU that shares its L3 */
    WITH_ALL,        /* every CPU, at the same time */
    WITH_SIBLING,    /* from here on: one partner, so far away */
    WITH_SAME_CCX,
    WITH_OTHER_CCX,
    WITH_OTHER_NODE,
    WITH_OTHER_SOCKET,
};

#define BOTH_UNITS (CAP_OP_SAM | CAP_FETCH_SAM)

struct check_info {
    const char *id; /* group.name; lab scripts depend on it */
    const char *claim;
    enum check_kind kind;
    enum check_source source;
    uint32_t needs;                   /* capabilities */
    void (*run)(struct check *check); /* on each CPU, inside a step */

    enum generation since; /* for a field that no capability announces */
    uint32_t spoiled_by;   /* errata */
    uint32_t also_tests;   /* capabilities that it tests where the CPU has them */
    uint32_t gate_of;      /* CAP_OP_SAM, CAP_FETCH_SAM or both: once this fails, later checks of those units skip */
    const char *suspect;   /* whom to ask when it fails, where that is not simply the silicon */
    bool on_request;       /* it runs only if --only names its id */
    enum company company;
    bool across_cpus; /* it needs two CPUs, and takes in the boot CPU whatever -C says */

    /* On the boot CPU, around `run`. What the first writes to a control register stays until the second. */
    void (*before)(struct check *check), (*after)(struct check *check);

    /* Outside a step, for each CPU, once `run` has ended on all of them. */
    void (*conclude)(struct check *check);

    bool of_field; /* it reports what the oracle found in `field`, in the records of all checks */
    enum field field;
};

struct check_group {
    const char *name;
    const char *subject;
    const struct check_info *checks;
    size_t count;
};
