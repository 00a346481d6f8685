/* What is checked alike of more than one unit. The group that has it for the op unit defines it. */
#pragma once

#include "lib/checks/sampling.h"

/* No handler runs, so the periods that a filter drops can be short. */
#define DROPPED_OP_PERIOD    512U
#define DROPPED_FETCH_PERIOD 256U

/* setup.c. Those that take no unit are about check_units(). */
void registers_can_be_read(struct check *check);
void idle_unit_is_quiet(struct check *check);
void expect_usable_entry(struct check *check, enum ibs_unit unit);
void expect_nmi(struct check *check, enum ibs_unit unit);
void expect_quiet_mask(struct check *check, enum ibs_unit unit);

/* filter.c. Gives the filter enough to drop that a rare leak shows. The oracle judges whatever passes. */
struct batch sample_for_leaks(struct check *check, struct sampling sampling);

/* Work that the filter drops whole brings no records and no NMIs, and is sampled again without the filter. */
struct batch expect_drops(struct check *check, struct sampling sampling);
void dis_stops_the_units(struct check *check);
