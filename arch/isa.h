/* The instruction set extensions that kernels may use, and the vector state that they need. */
#pragma once

#include <stdint.h>

/* The ISA_ bits of this CPU. It changes nothing. */
uint32_t isa_detect(void);

/* Makes all of them usable on this CPU, which firmware may not have done, and returns them. One CPU at a time. */
uint32_t isa_enable(void);

/* Puts CR4 and XCR0 back as isa_enable found them. Does nothing if there is nothing to undo. */
void isa_restore(void);
