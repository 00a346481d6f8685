#pragma once

#include "lib/workload/kernel.h"

/* Every kernel that was linked in. */
struct kernel_set linked_kernels(void);
