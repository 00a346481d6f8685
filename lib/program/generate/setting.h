/* What is drawn for a program beside its code. Private to the generator. */
#pragma once

#include "lib/program/generate/encode.h"
#include "lib/program/generate/generate.h"

void draw_windows(struct builder *builder);

/* Needs the windows. `wanted` is among the filters if the CPU has it. */
void draw_events(struct builder *builder, enum filter wanted);

/* A bit for each filter that the CPU has. */
unsigned cpu_filters(const struct ibs_cpu *cpu);
