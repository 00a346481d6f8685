/* Judging what trials captured. These are pure functions: they touch no hardware and print nothing. */
#pragma once

#include "lib/check/finding.h"

/* Fails the finding, whatever its kind, unless the trial chose as many records as it wanted. */
bool judge_enough(const struct evidence *evidence, struct finding *finding);

/* The usual judge: every trial that ran has enough records, and they meet its expectations. */
void judge_expectations(const struct evidence *trials, size_t count, struct finding *finding);

/* For a short trial whose filter discards nearly all: the discards raised no NMIs. */
void judge_quiet_discards(const struct evidence *trial, struct finding *finding);

/* Instructions run for each record that was chosen; a trial with none counts as having one. */
uint64_t ops_per_record(const struct evidence *evidence);

struct bounds {
    unsigned low_percent, high_percent;
};

/* `value` lies within `bounds` of `reference`. `what` names that ratio. */
bool judge_ratio(uint64_t value, uint64_t reference, struct bounds bounds, const char *what, struct finding *finding);

/* Both trials have enough records, and the instructions per record of `pair[1]` are within `bounds` of `pair[0]`'s. */
void judge_pair(const struct evidence *pair, struct bounds bounds, const char *what, struct finding *finding);

/* The same, for a pair whose second trial has twice the period. */
void judge_doubled_period(const struct evidence *pair, struct finding *finding);
