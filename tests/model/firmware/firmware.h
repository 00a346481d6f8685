/* The part of the model that runs as a UEFI driver, in the guest. */
#pragma once

#include "tests/model/cpu.h"
#include "tests/model/firmware/image.h"
#include "tests/model/firmware/protocols.h"

extern EFI_SYSTEM_TABLE *system_table;
extern EFI_BOOT_SERVICES *boot;

/* mp.c */

/* Fills `cpus`, and makes each StartupThisAP enter the model. Returns the boot CPU, or NULL. */
struct cpu *mp_prepare(void);
void mp_show_services(bool shown);

/* srat.c */

/* Gives each CPU and each range of memory its node. */
void srat_read(void);

/* hooks.c: watches programs start and end */

void hooks_install(void);

/* The running program has reset the model, so what differs when it ends is not its doing. */
void hooks_note_reset(void);

/* sleep.c */

struct sleeper {
    volatile bool asleep;
    volatile bool woken; /* another CPU sets this, and then rings the alarm, to end the sleep early */
};

void sleep_for(uint64_t microseconds, struct sleeper *sleeper);

/* free.c */

void free_install(void);

/* leaks.c */

void leaks_install(void);
void leaks_note_free(uint64_t base, uint64_t bytes);
void leaks_forget(void);

/* What programs have allocated since leaks_forget(), and still hold. */
uint64_t leaks_bytes(void);

/* hoard.c */

/* Takes all free memory below `limit`, but for `holes` pieces of `hole_pages` each. */
void hoard_take(uint64_t limit, unsigned holes, uint64_t hole_pages);
void hoard_release(void);

/* audit.c. Both are for hv_call(), with a struct snapshot. */

#define AUDITED_ITEMS 19

struct snapshot {
    uint64_t values[AUDITED_ITEMS];
    bool intact; /* the result of audit_compare */
};

void audit_record(struct cpu *cpu, void *snapshot);

/* Reports a misuse for a unit that is still armed, and for whatever differs from the record. */
void audit_compare(struct cpu *cpu, void *snapshot);
