/* Keeping APs at their mailboxes, through a call of firmware that does not block. */
#include "arch/apic.h"
#include "arch/clock.h"
#include "arch/family10h.h"
#include "arch/identity_map.h"
#include "arch/x86.h"
#include "efi/cpus.h"
#include "efi/cpus_private.h"
#include "efi/firmware.h"
#include "efi/log.h"

/* edk2 looks for APs that have returned every 100 ms. */
#define RETURN_POLL_US 10000U
#define RETURN_POLLS   100U

static bool awaits_answer(unsigned cpu)
{
    return cpu_set_has(&processors.waiting, cpu) && !worker_has_answered(processors.each[cpu].worker);
}

static bool answer_within_a_second(const struct cpu_set *cpus)
{
    struct deadline deadline = clock_deadline(MICROSECONDS_PER_SECOND);
    FOR_EACH_CPU (cpu, cpus) {
        while (awaits_answer(cpu)) {
            if (clock_passed(&deadline)) {
                return false;
            }
            cpu_pause();
        }
    }
    return true;
}

/* Firmware resets a CPU only at a time limit that is fixed in advance, and this one must not outlive the probe's code.
 */
static void stop_hung(unsigned cpu)
{
    apic_send_init(processors.board->cpus[cpu].apic_id);
    processors.each[cpu].loss = EFI_TIMEOUT;
    cpu_set_remove(&processors.waiting, cpu);
}

void cpus_await(const struct cpu_set *cpus)
{
    while (!answer_within_a_second(cpus)) {
        FOR_EACH_CPU (cpu, cpus) {
            if (awaits_answer(cpu) && worker_has_hung(processors.each[cpu].worker)) {
                stop_hung(cpu);
            }
        }
    }
}

void cpus_order_all(enum order order)
{
    FOR_EACH_CPU (cpu, &processors.waiting) {
        worker_post(processors.each[cpu].worker, order);
    }
    cpus_await(&processors.waiting);
}

static void EFIAPI serve_as(void *worker)
{
    worker_serve(worker);
}

static void EFIAPI serve(void *unused)
{
    (void)unused;
    UINTN cpu;
    if (processors.mp->who_am_i(processors.mp, &cpu) == EFI_SUCCESS && cpu < processors.board->cpu_count &&
        cpu_set_has(&processors.waiting, (unsigned)cpu)) {
        worker_serve(processors.each[cpu].worker);
    }
}

/* Wakes this AP, or with `all` every one. They have no time limit. */
static EFI_STATUS wake(unsigned cpu, bool all)
{
    struct mp_services *mp = processors.mp;
    struct processor *processor = &processors.each[cpu];
    EFI_EVENT event;
    EFI_STATUS status = boot_services->CreateEvent(0, TPL_APPLICATION, NULL, NULL, &event);
    if (status != EFI_SUCCESS) {
        return status;
    }
    cpus_unguard_boot_cpu();
    status = all ? mp->startup_all_aps(mp, serve, FALSE, event, 0, NULL, NULL)
                 : mp->startup_this_ap(mp, serve_as, cpu, event, 0, processor->worker, NULL);
    cpus_guard_boot_cpu();
    if (status == EFI_SUCCESS) {
        processor->returned = event;
    } else {
        boot_services->CloseEvent(event);
    }
    return status;
}

static bool has_every_ap(const struct cpu_set *aps)
{
    const struct board *board = processors.board;
    for (unsigned cpu = 0; cpu < board->cpu_count; cpu++) {
        if (board->cpus[cpu].enabled && cpu != board->boot_cpu && !cpu_set_has(aps, cpu)) {
            return false;
        }
    }
    return true;
}

/*
 * Firmware waits for ever for each AP of a broadcast, and one that was left out may be dead. Disabling it would not
 * help, as enabling it again wakes it. So a part of the board is woken CPU by CPU.
 */
static EFI_STATUS wake_all(const struct cpu_set *aps)
{
    if (has_every_ap(aps)) {
        processors.waiting = *aps;
        EFI_STATUS status = wake(cpu_set_next(aps, 0), true);
        if (status != EFI_SUCCESS) {
            processors.waiting = (struct cpu_set){0};
        }
        return status;
    }
    FOR_EACH_CPU (cpu, aps) {
        EFI_STATUS status = wake(cpu, false);
        if (status != EFI_SUCCESS) {
            return status;
        }
        cpu_set_add(&processors.waiting, cpu);
    }
    return EFI_SUCCESS;
}

static bool prepare_aps(const struct cpu_set *cpus, struct cpu_set *aps, struct outcome *outcome)
{
    FOR_EACH_CPU (cpu, cpus) {
        struct processor *processor = &processors.each[cpu];
        if (cpu == processors.board->boot_cpu) {
            continue;
        }
        if (!processors.board->cpus[cpu].enabled || processor->loss != EFI_SUCCESS) {
            return outcome_set(outcome, VERDICT_ERROR, "cpu %u cannot be started", cpu);
        }
        if (processor->returned) {
            return outcome_set(outcome, VERDICT_ERROR, "firmware still waits for a CPU that hung");
        }
        if (!cpus_prepare(cpu, outcome)) {
            return false;
        }
        *processor->worker = (struct worker){.cpu = processor->worker->cpu};
        cpu_set_add(aps, cpu);
    }
    return true;
}

static void hold_route(const struct cpu_ops *cpu, void *unused)
{
    (void)unused;
    if (cpu->ibs.generation == GENERATION_K10) {
        cpu->route(&(struct ibs_route){0}, &(struct outcome){0});
        family10h_hold();
    }
}

bool cpus_gather(const struct cpu_set *cpus, struct outcome *outcome)
{
    struct cpu_set aps = {0};
    if (!prepare_aps(cpus, &aps, outcome)) {
        return false;
    }
    processors.together = true;
    if (cpu_set_count(&aps)) {
        log_flush();
        EFI_STATUS status = wake_all(&aps);
        if (status != EFI_SUCCESS) {
            cpus_dismiss();
            return outcome_set(outcome, VERDICT_ERROR, "firmware would not start the CPUs together: %s",
                               status_name(status));
        }
        identity_map_expire(); /* so that this step moves them all to the probe's tables */
        cpus_run_on_boot_cpu(hold_route);
    }
    return true;
}

/* Until then firmware counts the APs as busy. An event that it never signals stays open, as it yet may. */
static void await_return(void)
{
    unsigned polls = 0;
    for (unsigned cpu = 0; cpu < processors.board->cpu_count; cpu++) {
        struct processor *processor = &processors.each[cpu];
        while (processor->returned) {
            if (boot_services->CheckEvent(processor->returned) == EFI_SUCCESS) {
                boot_services->CloseEvent(processor->returned);
                processor->returned = NULL;
            } else if (polls++ < RETURN_POLLS) {
                boot_services->Stall(RETURN_POLL_US);
            } else {
                break;
            }
        }
    }
}

void cpus_dismiss(void)
{
    if (!processors.together) {
        return;
    }
    processors.together = false;
    cpus_await(&processors.waiting); /* an exception on the boot CPU may have come in the middle of a step */
    cpus_order_all(ORDER_LEAVE);
    processors.waiting = (struct cpu_set){0};
    family10h_release();
    cpus_print_trace();
    await_return();
}
