#pragma once

#include "lib/program/program.h"

/* Every kernel that was linked in. */
struct program_set linked_kernels(void);
