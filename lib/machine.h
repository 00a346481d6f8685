/*
 * How lib/ reaches the hardware. arch/ and efi/ fill these in; host tests fill them with fakes.
 *
 * Work on a CPU is a visit: a function that runs there with interrupts off, the probe's own IDT, and no firmware.
 * It cannot print or allocate, has little stack, and leaves what it saw in memory for the boot CPU to judge.
 * One CPU is visited at a time.
 */
#pragma once

#include "lib/base/symbols.h"
#include "lib/board/board.h"
#include "lib/ibs/event.h"
#include "lib/ibs/route.h"
#include "lib/workload/kernel.h"

enum delivery {
    DELIVERY_NMI,    /* the LVT entry sends an NMI, whose handler stores the record and re-arms */
    DELIVERY_POLLED, /* the entry stays masked, and only poll() takes records */
};

struct plan {
    struct ibs_event events[UNIT_COUNT]; /* by unit; with both periods 0, only the route is set up */
    enum delivery delivery;
    uint64_t seed; /* of the random count that each op period starts from */
};

/* A unit is not re-armed once its buffer is full. */
struct sample_buffer {
    struct sample *samples;
    size_t capacity;
    size_t count;
    uint64_t resume_count; /* the counter bits of CTL at the last stop; the next start goes on from them */
};

/* start() adds to what a capture holds, so that a long recording can span visits. Begin with all counts 0. */
struct capture {
    struct sample_buffer units[UNIT_COUNT];
    uint64_t nmis;  /* every NMI between start() and the end of stop(); current after count() */
    uint64_t empty; /* NMIs that brought no record: spurious, merged, spoiled by an erratum, or not from IBS */
    uint64_t late;  /* NMIs that came once stop() had begun */
    uint64_t lost;  /* records whose NMI never came, which rescue() found */
};

/* The CPU that is being visited. When the visit ends, whatever these changed is put back. */
struct cpu_ops {
    struct ibs_cpu ibs; /* from this CPU's own CPUID */
    uint32_t isa;       /* ISA_ bits, all ready for use */

    struct cpuid_regs (*cpuid)(uint32_t leaf, uint32_t subleaf);
    uint64_t (*ticks)(void);
    void (*wait_us)(uint32_t microseconds);

    /* False if the access raises #GP. Only IBS registers may be written, and only ones that the CPU advertises. */
    bool (*read_msr)(uint32_t msr, uint64_t *value);
    bool (*write_msr)(uint32_t msr, uint64_t value);

    /*
     * Reads the way to the NMI, assigning the offset first on Family 10h. False, with a FAIL, if it is not usable;
     * `route` is filled either way. The entry can be read and written once this has returned true.
     */
    bool (*route)(struct ibs_route *route, struct outcome *outcome);
    uint32_t (*read_lvt)(void);
    void (*write_lvt)(uint32_t value);

    /*
     * Maps a region at an address that differs from its physical one (but for PAGES_FIRMWARE) and returns that
     * address. There is one window, so this ends the mapping before it. NULL, with the cause, if it cannot be done.
     */
    uint8_t *(*map)(const struct region *region, enum page_size pages, enum memory_type type, struct outcome *outcome);
    uint64_t (*run)(const struct job *job);

    /*
     * The IBS driver. start() proves the route and the registers, zeroes the data registers and arms the units.
     * Every start() that returned true needs a stop(), which waits out late NMIs and fails if a unit runs on.
     */
    bool (*start)(const struct plan *plan, struct capture *capture, struct outcome *outcome);
    void (*count)(void);  /* brings the capture's counts up to date; touches no register */
    void (*poll)(void);   /* takes any record that is ready and re-arms, as the NMI handler does */
    void (*rescue)(void); /* if a record is ready and its NMI stays away, counts it as lost and re-arms */
    bool (*stop)(struct outcome *outcome);
};

struct visit {
    unsigned cpu;
    void (*body)(const struct cpu_ops *cpu, void *context);
    void *context;
    bool keep_controls; /* leave the disabled control registers as the body wrote them, for a later visit to restore */
};

#define VISIT_TIMEOUT_SECONDS 30U

/* These run on the boot CPU, outside any visit. */
struct machine {
    struct ibs_cpu ibs; /* of the boot CPU */
    uint32_t isa;
    struct board board;
    struct image image;
    struct kernel_set kernels;
    uint64_t ticks_per_second;

    /*
     * False, with the cause, if the body did not run to its end: the CPU would not start, hung past the time limit or
     * took an exception. A CPU that hung is not tried again. A unit left running is stopped.
     */
    bool (*visit)(const struct visit *visit, struct outcome *outcome);

    /* Zeroed memory; NULL, with an ERROR that names `purpose`, if there is too little. */
    void *(*allocate)(size_t bytes, const char *purpose, struct outcome *outcome);
    void (*release)(void *memory);

    /* UNSUPPORTED if the board has no such place; ERROR if it has too little memory there. */
    bool (*allocate_region)(const struct region_request *request, struct region *region, struct outcome *outcome);
    void (*release_region)(struct region *region);

    uint64_t (*ticks)(void);

    /* Whether Esc has been pressed; once true it stays true. Long work asks often. */
    bool (*aborted)(void);
};
