/* The other CPUs. The firmware wakes an AP with INIT for every call, so each call enters the model anew. */
#include "lib/base/text.h"
#include "tests/model/config/config.h"
#include "tests/model/core/core.h"
#include "tests/model/firmware/firmware.h"
#include "tests/model/hv/hv.h"

struct visit {
    struct cpu *cpu;
    ap_procedure procedure;
    void *argument;
    struct sleeper boot_cpu;
};

struct cpu *cpus;
unsigned cpu_count;

static EFI_GUID mp_guid = MP_SERVICES_GUID;
static EFI_HANDLE mp_handle;
static struct mp_services *mp;
static ap_starter firmware_startup_this_ap;
static bool mp_shown = true;

static void EFIAPI run_in_model(void *context)
{
    struct visit *visit = context;
    while (!visit->boot_cpu.asleep)
        __builtin_ia32_pause();
    if (has_local_fault(visit->cpu, ap_hangs))
        x86_halt_forever();
    apic_init_signal(visit->cpu);
    hv_enter(visit->cpu);
    struct snapshot snapshot;
    hv_call(audit_record, &snapshot);
    visit->procedure(visit->argument);
    hv_call(audit_compare, &snapshot);
    visit->boot_cpu.woken = true;
    clock_wake_boot_cpu();
}

/* A program cannot tidy up on a CPU that hung. The unit stays armed, but that is no misuse. */
static void forgive(struct cpu *cpu)
{
    for (enum unit_id unit = 0; unit < UNIT_COUNT; unit++)
        cpu->ibs->units[unit].written_ctl = cpu->ibs->units[unit].written_ctl2 = 0;
}

/*
 * All CPUs share the instruction clock, so the boot CPU sleeps through the visit with its timer off. The firmware
 * looks at the AP only afterwards, and then resets it at once unless it has finished.
 */
static EFI_STATUS run_visit(struct visit *visit, UINTN timeout_us, EFI_EVENT done)
{
    BOOLEAN finished = FALSE;
    EFI_TPL level = boot->RaiseTPL(TPL_HIGH_LEVEL);
    EFI_STATUS status = firmware_startup_this_ap(mp, run_in_model, visit->cpu->index, done, 1, visit, &finished);
    if (status == EFI_SUCCESS)
        sleep_for(timeout_us ? timeout_us : UINT64_MAX, &visit->boot_cpu);
    boot->RestoreTPL(level);
    while (status == EFI_SUCCESS && boot->CheckEvent(done) == EFI_NOT_READY)
        __asm__ volatile("hlt" : : : "memory");
    if (status != EFI_SUCCESS || finished)
        return status;
    forgive(visit->cpu);
    return EFI_TIMEOUT;
}

static EFI_STATUS EFIAPI startup_this_ap(struct mp_services *self, ap_procedure procedure, UINTN index, EFI_EVENT event,
                                         UINTN timeout_us, void *argument, BOOLEAN *ret_finished)
{
    if (ret_finished)
        *ret_finished = TRUE; /* as the firmware does; it means something only to a call that does not block */
    if (event)
        return EFI_UNSUPPORTED; /* as the specification has it, once the boot manager has run */
    if (index >= cpu_count || !procedure)
        return firmware_startup_this_ap(self, procedure, index, NULL, timeout_us, argument, NULL);

    EFI_EVENT done;
    EFI_STATUS status = boot->CreateEvent(0, TPL_APPLICATION, NULL, NULL, &done);
    if (status != EFI_SUCCESS)
        return status;
    status =
        run_visit(&(struct visit){.cpu = &cpus[index], .procedure = procedure, .argument = argument}, timeout_us, done);
    boot->CloseEvent(done);
    return status;
}

static bool allocate_cpus(void)
{
    UINTN all, enabled;
    EFI_PHYSICAL_ADDRESS memory;
    if (mp->count(mp, &all, &enabled) != EFI_SUCCESS ||
        boot->AllocatePages(AllocateAnyPages, EfiReservedMemoryType, all * sizeof *cpus / PAGE_BYTES, &memory))
        return false;
    cpus = memset((void *)memory, 0, all * sizeof *cpus);
    cpu_count = (unsigned)all;
    return true;
}

struct cpu *mp_prepare(void)
{
    UINTN size = sizeof mp_handle;
    if (boot->LocateHandle(ByProtocol, &mp_guid, NULL, &size, &mp_handle) != EFI_SUCCESS ||
        boot->HandleProtocol(mp_handle, &mp_guid, (void **)&mp) != EFI_SUCCESS || !allocate_cpus())
        return NULL;
    struct cpu *boot_cpu = NULL;
    for (unsigned i = 0; i < cpu_count; i++) {
        struct processor_info info;
        if (mp->info(mp, i, &info) != EFI_SUCCESS)
            return NULL;
        cpus[i].index = i;
        cpus[i].apic_id = (uint32_t)info.apic_id;
        cpus[i].socket = info.package;
        cpus[i].is_boot_cpu = info.flags & PROCESSOR_IS_BSP;
        boot_cpu = cpus[i].is_boot_cpu ? &cpus[i] : boot_cpu;
    }
    firmware_startup_this_ap = mp->startup_this_ap;
    mp->startup_this_ap = startup_this_ap;
    return boot_cpu;
}

void mp_show_services(bool shown)
{
    if (shown == mp_shown)
        return;
    mp_shown = shown;
    if (shown) {
        mp_handle = NULL;
        boot->InstallProtocolInterface(&mp_handle, &mp_guid, EFI_NATIVE_INTERFACE, mp);
    } else {
        boot->UninstallProtocolInterface(mp_handle, &mp_guid, mp);
    }
}
