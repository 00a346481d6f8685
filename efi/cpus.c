#include "efi/cpus.h"

#include "arch/identify.h"
#include "arch/idt.h"
#include "arch/trace.h"
#include "arch/visit.h"
#include "efi/console.h"
#include "efi/firmware.h"
#include "efi/log.h"
#include "efi/memory.h"
#include "efi/mp_services.h"

#define RECOVERY_TIMEOUT_US MICROSECONDS_PER_SECOND

static const struct machine *visited_machine;
static struct mp_services *mp;
static bool *hung;
static struct idt_copy boot_idt;

void cpus_guard_boot_cpu(void)
{
    idt_install(&boot_idt);
}

void cpus_unguard_boot_cpu(void)
{
    idt_remove(&boot_idt);
}

static bool find_mp_services(UINTN *count, UINTN *boot_cpu)
{
    EFI_GUID guid = MP_SERVICES_GUID;
    UINTN enabled;
    return boot_services->LocateProtocol(&guid, NULL, (void **)&mp) == EFI_SUCCESS &&
           mp->get_number_of_processors(mp, count, &enabled) == EFI_SUCCESS &&
           mp->who_am_i(mp, boot_cpu) == EFI_SUCCESS && *boot_cpu < *count;
}

static struct board_cpu describe_cpu(unsigned number)
{
    if (!mp) {
        return (struct board_cpu){.apic_id = identify_apic_id(), .enabled = true, .healthy = true};
    }
    struct mp_processor info = {0}; /* one that firmware will not describe counts as disabled */
    mp->get_processor_info(mp, number, &info);
    return (struct board_cpu){
        .apic_id = (uint32_t)info.apic_id,
        .socket = info.package,
        .core = info.core,
        .thread = info.thread,
        .enabled = info.status & MP_PROCESSOR_ENABLED,
        .healthy = info.status & MP_PROCESSOR_HEALTHY,
    };
}

static bool opens_socket(const struct board *board, unsigned cpu)
{
    for (unsigned earlier = cpu; earlier > 0; earlier--) {
        if (board->cpus[earlier - 1].socket == board->cpus[cpu].socket) {
            return false;
        }
    }
    return true;
}

bool cpus_start(struct machine *machine, struct outcome *outcome)
{
    UINTN count;
    UINTN boot_cpu;
    if (!find_mp_services(&count, &boot_cpu)) {
        out_text(&console, "note: firmware has no MP Services, so only the boot CPU can be reached\n");
        mp = NULL;
        count = 1;
        boot_cpu = 0;
    }
    struct board *board = &machine->board;
    visited_machine = machine;
    board->cpus = memory_allocate(count * sizeof *board->cpus, "the CPUs", outcome);
    hung = memory_allocate(count * sizeof *hung, "the CPUs", outcome);
    if (!board->cpus || !hung) {
        return false;
    }
    board->cpu_count = (unsigned)count;
    board->boot_cpu = (unsigned)boot_cpu;
    for (unsigned cpu = 0; cpu < count; cpu++) {
        board->cpus[cpu] = describe_cpu(cpu);
        board->cpus[cpu].node = NODE_UNKNOWN;
        board->socket_count += opens_socket(board, cpu);
    }
    return true;
}

void cpus_end(struct machine *machine)
{
    memory_release(machine->board.cpus);
    memory_release(hung);
}

static void EFIAPI run_on_ap(void *call)
{
    visit_run(call);
}

static void EFIAPI recover_on_ap(void *call)
{
    visit_recover(call);
}

/* The call blocks: firmware may refuse any other kind once it has started a boot option. */
static EFI_STATUS call_ap(mp_procedure procedure, struct visit_call *call, UINTN timeout_us)
{
    cpus_unguard_boot_cpu(); /* firmware hands the boot CPU's IDT to the CPU that it wakes */
    EFI_STATUS status = mp->startup_this_ap(mp, procedure, call->visit->cpu, NULL, timeout_us, call, NULL);
    cpus_guard_boot_cpu();
    return status;
}

static bool visit_ap(struct visit_call *call, struct outcome *outcome)
{
    unsigned cpu = call->visit->cpu;
    if (!visited_machine->board.cpus[cpu].enabled) {
        return outcome_set(outcome, VERDICT_ERROR, "firmware has disabled this CPU");
    }
    EFI_STATUS status =
        hung[cpu] ? EFI_TIMEOUT : call_ap(run_on_ap, call, (UINTN)VISIT_TIMEOUT_SECONDS * MICROSECONDS_PER_SECOND);
    if (status == EFI_TIMEOUT && !hung[cpu]) {
        /* Firmware has reset the CPU, which does not stop IBS. */
        hung[cpu] = true;
        call_ap(recover_on_ap, call, RECOVERY_TIMEOUT_US);
        visit_forget();
    }
    if (status == EFI_TIMEOUT) {
        return outcome_set(outcome, VERDICT_FAIL, "the CPU hung: no answer in %u s. Leave it out with -C",
                           VISIT_TIMEOUT_SECONDS);
    }
    return status == EFI_SUCCESS ||
           outcome_set(outcome, VERDICT_FAIL, "firmware would not start the CPU: %s", status_name(status));
}

bool cpus_visit(const struct visit *visit, struct outcome *outcome)
{
    log_flush(); /* if the board dies now, the log says in what */
    struct visit_call call = {.visit = visit, .image = &visited_machine->image};
    bool ran = true;
    if (visit->cpu == visited_machine->board.boot_cpu) {
        EFI_TPL level = boot_services->RaiseTPL(TPL_HIGH_LEVEL);
        visit_run(&call);
        boot_services->RestoreTPL(level);
    } else {
        ran = visit_ap(&call, outcome);
    }
    trace_print(&console, visit->cpu);
    if (call.fault.taken) {
        exception_report(&call.fault, call.image, &console, outcome);
    }
    outcome_merge(outcome, &call.outcome);
    return ran && !call.fault.taken && call.outcome.verdict == VERDICT_PASS;
}
