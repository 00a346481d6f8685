#pragma once

#include "tests/model/config/config.h"
#include "tests/model/ibs/ibs.h"
#include "tests/model/log.h"
#include "tests/sim/board/shape.h"
#include "tests/sim/model/model.h"

/* As model_select chose. */
extern struct cpu *current;

extern uint64_t instructions_run;

/* setup.c. Call it before each tag. */
void ration_odd_records(void);
