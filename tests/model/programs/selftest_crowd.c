/* The self-test's way to run on all CPUs at once. */
#include "tests/model/programs/selftest.h"

#define DEADLINE_US   30000000
#define STRAGGLERS_US 1000000

static void (*shared_work)(unsigned cpu);
static volatile bool missed;

/* A page of its own, for the model tells lines apart only by their page. */
static struct {
    _Alignas(PAGE_BYTES) volatile unsigned arrivals;
} barrier;

bool meet(void)
{
    unsigned ticket = __atomic_fetch_add(&barrier.arrivals, 1, __ATOMIC_SEQ_CST);
    for (uint64_t start = now_us(); !missed && barrier.arrivals / cpu_total == ticket / cpu_total;) {
        if (now_us() - start > DEADLINE_US)
            missed = true;
        __builtin_ia32_pause();
    }
    return !missed;
}

/* QEMU's APIC ids are the CPUs' numbers on the boards that the self-test is given. */
static void EFIAPI work_on_ap(void *unused)
{
    (void)unused;
    shared_work((unsigned)field_get(x86_cpuid(LEAF_FEATURES, 0).ebx, FEATURES_APIC_ID));
}

void run_on_all(void (*work)(unsigned cpu))
{
    EFI_EVENT done;
    UINTN which;
    shared_work = work;
    boot->CreateEvent(0, TPL_APPLICATION, NULL, NULL, &done);
    EFI_STATUS status = mp->startup_all_aps(mp, work_on_ap, FALSE, done, 0, NULL, NULL);
    if (status != EFI_SUCCESS) {
        say("selftest: refused with %lx", status);
        return;
    }
    work(0);
    if (missed) {
        say("selftest: a CPU missed a barrier");
        boot->Stall(STRAGGLERS_US);
        return;
    }
    boot->WaitForEvent(1, &done, &which);
    boot->CloseEvent(done);
}
