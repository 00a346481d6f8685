/* Steps for the checks that drive registers themselves. Each reports its own failure and returns false. */
#pragma once

#include "lib/checks/sampling.h"
#include "lib/ibs/control.h"

/* An op that was tagged before the unit was disabled has retired by then. */
#define DRAIN_US 50U

bool register_read(struct check *check, uint32_t msr, uint64_t *value);
bool register_write(struct check *check, uint32_t msr, uint64_t value);

/* Each of `bits` reads back alone, and then they are all cleared. None of them may enable a unit. */
bool register_walk(struct check *check, uint32_t msr, uint64_t bits);

/* Prepares the sampling, arms its unit with the interrupt masked, calls `steps`, and stops the unit again. */
void with_polled_unit(struct check *check, struct sampling sampling, void (*steps)(struct check *check));

/* Its two ends, for a polled sampling that is prepared. They take every unit that has an event in its job. */
bool polled_start(struct check *check, struct capture *capture);
void polled_stop(struct check *check);

uint32_t longest_period(const struct check *check, enum ibs_unit unit);

/* The rest are about the unit of the prepared sampling. */

const struct ibs_event *prepared_event(const struct check *check);

/* Clears its CTL: in one write, or under erratum 420 in two. */
bool disable_unit(struct check *check);

/* Starts it anew with this period, from these counter bits. */
bool restart_unit(struct check *check, uint32_t period, uint64_t count);

/* Starts it from each of these bits of its count in turn. Each must read back, and each must be seen clear too. */
void count_walk(struct check *check, uint32_t period, uint64_t bits);

/* Works for `ops` instructions, and says whether Val is set then. */
bool valid_after(struct check *check, uint64_t ops);

/* Works until Val sets, or for as long as one record may take. */
bool work_until_valid(struct check *check);

/* Works for several periods, after which Val must still be clear. */
bool stays_quiet(struct check *check, const char *expected);
