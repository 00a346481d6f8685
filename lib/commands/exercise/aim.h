/* Presetting CurCnt, so that a tag falls on an instruction that chance has passed over. */
#pragma once

#include "lib/commands/exercise/tester.h"

/* Of the instructions that the last round missed, aims at the one whose form has had the fewest records. */
bool aim_at_rarest(struct tester *tester, struct symptoms *symptoms, struct outcome *outcome);
