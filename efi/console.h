/* The firmware's console: text out, with a copy to the log, and the Esc key in. */
#pragma once

#include "lib/base/out.h"

#include <stdbool.h>

extern const struct out console;

/* Drops the keys that were typed before now, such as a second Esc at the boot menu. */
void console_forget_keys(void);

/* Whether Esc or Ctrl-C has been pressed. It never waits. */
bool console_aborted(void);

/* The one wait with no limit: it keeps the result on the screen until Enter is pressed. */
void console_wait_for_enter(void);
