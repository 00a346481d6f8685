/* What a hardware filter must have dropped. Only what AMD and Linux both promise is held against a record. */
#pragma once

#include "lib/ibs/event.h"

bool event_is_filtered(const struct ibs_event *event);

/* NULL if the record obeys every filter of the event; otherwise the term that it breaks. */
const char *filter_broken_by(const struct ibs_cpu *cpu, const struct ibs_event *event, const struct sample *sample);

/* Whether the filters must let such a record through, however the undocumented cases turn out. */
bool filter_must_pass(const struct ibs_cpu *cpu, const struct ibs_event *event, const struct sample *sample);
