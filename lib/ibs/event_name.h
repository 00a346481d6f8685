/* What stands before and after an event's terms: its name and its modifiers. For event.c. */
#pragma once

#include "lib/ibs/event.h"

/* Begins the event. Whether a core event's name is allowed depends on the modifiers. */
bool event_parse_name(struct span name, struct span modifiers, struct ibs_event *event, struct outcome *outcome);

bool event_parse_modifiers(struct span letters, struct ibs_event *event, struct outcome *outcome);
