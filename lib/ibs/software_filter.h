/* What Linux drops after the hardware's filters have had their turn. It says nothing about the hardware. */
#pragma once

#include "lib/ibs/event.h"

/* Whether software may drop any record of this event. */
bool software_filters(const struct ibs_event *event);

bool software_keeps(const struct ibs_cpu *cpu, const struct ibs_event *event, const struct sample *sample);
