/* On Family 10h it is software, not firmware, that tells the northbridges which LVT entry IBS uses. */
#pragma once

#include <stdbool.h>

/* False if there is no northbridge or one does not take the offset; all are then as they were. */
bool family10h_assign_offset(unsigned offset);

/* Undoes an assignment, if there is one. */
void family10h_restore(void);

/*
 * The northbridges are shared, so while CPUs run together the boot CPU's assignment stands for them all: between these
 * two, the others touch nothing. Releasing undoes it.
 */
void family10h_hold(void);
void family10h_release(void);
