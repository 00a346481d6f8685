/* The extended LVT entry through which IBS interrupts the visited CPU: finding, using and restoring it. */
#pragma once

#include "lib/ibs/cpu.h"
#include "lib/ibs/route.h"

/* Begins a visit. It touches no register. */
void lvt_begin(const struct ibs_cpu *cpu);

/* See cpu_ops.route. Without IBS it reads only the APIC's mode. */
bool lvt_route(struct ibs_route *route, struct outcome *outcome);

/* These do nothing unless lvt_route has found the entry usable. Safe in an NMI. */
uint32_t lvt_read(void);
void lvt_write(uint32_t value);

/* Whether this visit has written the entry, and not yet restored it. */
bool lvt_is_taken(void);

/* Puts back what was found; but masked, if `keep_masked`. */
void lvt_restore(bool keep_masked);
