/* What a recording comes to on one CPU. The oracle has judged its records; this adds what `record` itself forces. */
#pragma once

#include "lib/commands/record/participant.h"

enum remark {
    REMARK_NO_STORE = FIELD_COUNT, /* those below are fields that were wrong, but did not repeat */
    REMARK_NODE,
    REMARK_TYPE,
    REMARK_PAGES,
    REMARK_SHARING,
    REMARK_COUNT,
};

/* Each warning is printed once, for all its CPUs. Too large for a stack; begin with all zero. */
struct remarks {
    struct cpu_set cpus[REMARK_COUNT];
    char texts[REMARK_COUNT][CAUSE_SIZE]; /* of the first of them */
    field_set shown;                      /* a wrong record of these has been printed */
};

/* Sets its outcome, and prints the first wrong record of a field. Unless it is `complete`, only fields are judged. */
void results_judge(struct participant *participant, bool complete, struct remarks *remarks, const struct out *out);

void remarks_print(const struct remarks *remarks, const struct board *board, const struct out *out,
                   struct outcome *outcome);
