/* Running one trial. All of this happens inside a visit. */
#pragma once

#include "lib/check/finding.h"

/* What every trial's kernel may touch, from a base that moves with the seed. */
#define TRIAL_REGION_BYTES (320 * KIB)

/* In one iteration of a stream kernel, each a stride further on. */
#define STREAM_STORES 16U

/* Maps the evidence's region and fills in its event and job. `seed` picks the addresses. */
bool trial_prepare(const struct cpu_ops *cpu, struct evidence *evidence, uint64_t seed, struct outcome *outcome);

/* Instructions after which a working unit has long had its records. `control` is for follows_control. */
uint64_t trial_budget(const struct evidence *evidence, const struct evidence *control);

/* Samples until the trial has the records that it wants, the budget ends, or the deadline passes. */
bool trial_sample(const struct cpu_ops *cpu, struct evidence *evidence, uint64_t budget_ops, uint64_t deadline_ticks,
                  struct outcome *outcome);

/* A old_work_step whose context is the evidence: one call of its kernel. */
uint64_t trial_step(const struct cpu_ops *cpu, void *context, uint64_t ops);

/* Runs the kernel for at least `ops` instructions. */
void trial_work(const struct cpu_ops *cpu, struct evidence *evidence, uint64_t ops);

/* The plan that samples the evidence's event. */
struct plan trial_plan(struct evidence *evidence, enum delivery delivery);

/* An empty capture, with room for so many records of that event after those already chosen. */
struct capture trial_capture(const struct evidence *evidence, size_t records);
