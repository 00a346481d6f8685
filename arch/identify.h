/* What CPUID says of the current CPU. */
#pragma once

#include "lib/report/identity.h"

struct ibs_cpu identify_ibs(void);
uint32_t identify_apic_id(void);

/* Fills the vendor, brand, microcode level and hypervisor. Needs the probe's IDT. */
void identify_processor(struct identity *identity);
