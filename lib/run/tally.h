/* Giving records to the oracle, and counting what it finds. It touches no hardware. */
#pragma once

#include "lib/machine.h"
#include "lib/oracle/clue.h"

#include "lib/result/finding.h"

enum symptom_state {
    SYMPTOM_HOLDS,   /* it has not come, or has stayed within its rule's bound */
    SYMPTOM_SUSPECT, /* until fresh records have been taken */
    SYMPTOM_ONCE,
    SYMPTOM_FAILS,
};

/* One field that has broken one rule. */
struct symptom {
    enum rule rule;
    enum field field;
    bool has_failed; /* before, so it needs no confirming again */

    /* Since the last tally_report. */
    enum symptom_state state;
    bool is_new;                          /* there is a wrong record that no confirmation has followed */
    uint64_t wrong;                       /* the fresh ones among them */
    uint32_t fresh_judged, fresh_wrong;   /* of the last confirmation */
    uint64_t judged_before, wrong_before; /* when that began */
    uint32_t examined;
    struct wrong_record example;

    /* Since the tally began. */
    uint64_t wrong_in_all;
    struct clue clue;
};

/* Instructions to a count, at the most that a loop of slow accesses runs. */
#define SLOW_OPS_PER_COUNT 2U

/* Averages over a loop, which may be all locked or uncached accesses. */
#define OPS_PER_INSN_MAX    4U
#define CYCLES_PER_INSN_MAX 512U

/* In a long run, even a healthy part has about 50 different symptoms, from its rare odd records. */
#define SYMPTOMS_MAX 64U

/* A bit for each of a tally's symptoms. */
typedef uint64_t symptom_set;

/* One CPU's. Begin with all zero but what the oracle must know of the CPU. */
struct tally {
    struct oracle oracle;
    uint64_t records, records_earlier;   /* in all, and before the last tally_report */
    uint64_t judged[RULE_COUNT];         /* since the last tally_report */
    uint64_t judged_earlier[RULE_COUNT]; /* before it, in this round of the suite */
    uint64_t judged_in_all[RULE_COUNT];  /* likewise, since the tally began */
    struct bits_seen bits_seen[UNIT_COUNT];
    bool confirming;      /* the records at hand are fresh ones */
    uint64_t reports;     /* calls of tally_report so far */
    uint64_t wrong, news; /* wrong fields so far, and those of them that had not failed */
    rule_set unrecorded;  /* the rules that were broken in a way that no record shows */
    unsigned symptom_count;
    struct symptom symptoms[SYMPTOMS_MAX];
};

#define FOR_EACH_SYMPTOM(item, tally)                                                                                  \
    for (struct symptom * (item) = (tally)->symptoms; (item) < (tally)->symptoms + (tally)->symptom_count; (item)++)

/* Sees a judged record, and says whether it is one of those that are wanted. */
struct observer {
    bool (*observe)(void *context, const struct record *record); /* NULL wants them all */
    void *context;
};

/* How a capture was taken. */
struct capture_work {
    uint64_t ops; /* instructions of the program that ran meanwhile */
    bool polled;
};

/* Judges what one start of the units brought. Adds to `accepted` the records that the observer wanted. */
void tally_capture(struct tally *tally, const struct job *job, const struct capture *capture, struct capture_work work,
                   struct observer observer, uint32_t accepted[UNIT_COUNT]);

/* For a rule that no single record shows. */
void tally_without_record(struct tally *tally, const struct job *job, uint64_t judged, uint64_t wrong,
                          struct mismatch mismatch);

/* The records from here on are fresh ones, until `confirming` is cleared. */
void tally_begin_confirmation(struct tally *tally);

/*
 * Sets the state of each of these symptoms from the fresh records, of one of so many CPUs. Returns those that more
 * records could still change; none if these were the `last`.
 */
symptom_set tally_weigh(struct tally *tally, symptom_set open, unsigned cpus, bool last);

void tally_fail(struct tally *tally, struct symptom *symptom);

/* What the symptom comes to, under its rule's id. Its status is STATUS_NONE while it holds. */
struct finding tally_finding(const struct tally *tally, const struct symptom *symptom);

/* Whether the field and the rule of this finding have failed since the last tally_report. */
bool tally_fails(struct tally *tally, const struct finding *finding);

/* Adds each symptom's finding to the list, and begins the counts anew. */
void tally_report(struct tally *tally, const char *during, struct findings *findings);
