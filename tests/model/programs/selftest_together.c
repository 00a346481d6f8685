/* CPUs that run together: what each counts, what its TSC shows, and the other forms of call. */
#include "tests/model/programs/selftest.h"

#define PERIODS       100
#define SHORT_WAIT_US 50
#define LONG_WAIT_US  20000000
#define TIMEOUT_US    1000000
#define US_PER_MS     1000

#define TIMER_VECTOR   0xE0
#define TIMER_PERIODIC UINT32_C(0x20000)
#define TIMER_TICKS    UINT32_C(150000000) /* at least 150 ms, which is longer than any turn */
#define TASK_PRIORITY  (APIC_PAGE + 0x080)
#define BELOW_TIMER    0xD0 /* holds back a tick that the firmware left pending */
#define TIMER_LVT      (APIC_PAGE + 0x320)
#define TIMER_COUNT    (APIC_PAGE + 0x380)
#define TIMER_DIVIDE   (APIC_PAGE + 0x3E0)
#define DIVIDE_BY_1    0xB

static struct {
    uint64_t start_us, end_us, short_wait_us;
    bool woken_by_timer;
} results[MAX_CPUS];

static uint64_t wait_us(uint64_t microseconds)
{
    uint64_t start = now_us();
    while (now_us() - start < microseconds)
        __builtin_ia32_pause();
    return now_us() - start;
}

/* The handler sets RAX. */
static bool halt_until_timer(void)
{
    struct idt idt;
    uint64_t woken = 0;
    idt_take(&idt, TIMER_VECTOR, selftest_timer);
    *mmio(TASK_PRIORITY) = BELOW_TIMER;
    *mmio(TIMER_DIVIDE) = DIVIDE_BY_1;
    *mmio(TIMER_LVT) = TIMER_VECTOR | TIMER_PERIODIC;
    *mmio(TIMER_COUNT) = TIMER_TICKS;
    __asm__ volatile("sti; hlt; cli" : "+a"(woken) : : "memory");
    *mmio(TIMER_COUNT) = 0;
    *mmio(TIMER_LVT) = LVT_MASKED;
    *mmio(TASK_PRIORITY) = 0;
    idt_give_back(&idt);
    return woken;
}

static void report_together(void)
{
    uint64_t last_start = 0, first_end = NEVER, shortest = NEVER, longest = 0, longest_wait = 0;
    unsigned woken = 0;
    for (unsigned cpu = 0; cpu < cpu_total; cpu++) {
        last_start = max_u64(last_start, results[cpu].start_us);
        first_end = min_u64(first_end, results[cpu].end_us);
        shortest = min_u64(shortest, results[cpu].end_us - results[cpu].start_us);
        longest = max_u64(longest, results[cpu].end_us - results[cpu].start_us);
        longest_wait = max_u64(longest_wait, results[cpu].short_wait_us);
        woken += results[cpu].woken_by_timer;
    }
    say("selftest: work took %lu to %lu ms, and %ld ms of it at once", shortest / US_PER_MS, longest / US_PER_MS,
        (int64_t)(first_end - last_start) / US_PER_MS);
    say("selftest: a short wait took at most %lu us; timers woke %u", longest_wait, woken);
}

static void work_together(unsigned cpu)
{
    EFI_TPL level = cpu == 0 ? boot->RaiseTPL(TPL_HIGH_LEVEL) : 0;
    meet();
    meet(); /* the others hear late of a CPU that arrives in a long turn; after one wait, all turns are short */
    results[cpu].start_us = now_us();
    sample_by_nmi(PERIODS);
    results[cpu].end_us = now_us();
    results[cpu].short_wait_us = wait_us(SHORT_WAIT_US);
    meet();
    results[cpu].woken_by_timer = cpu != 0 && halt_until_timer();
    bool all_came = meet();
    if (cpu == 0)
        boot->RestoreTPL(level);
    if (cpu == 0 && all_came) {
        report_together();
        say("selftest: a long wait took %lu ms", wait_us(LONG_WAIT_US) / US_PER_MS);
    }
    meet();
}

void test_together(void)
{
    run_on_all(work_together);
}

static volatile unsigned inside, most_inside, visits;

static void EFIAPI count_company(void *unused)
{
    (void)unused;
    __atomic_fetch_add(&inside, 1, __ATOMIC_SEQ_CST);
    wait_us(TIMEOUT_US / 100);
    most_inside = (unsigned)max_u64(most_inside, inside);
    __atomic_fetch_add(&visits, 1, __ATOMIC_SEQ_CST);
    __atomic_fetch_sub(&inside, 1, __ATOMIC_SEQ_CST);
}

static void call_all(const char *name, BOOLEAN one_by_one, UINTN timeout_us)
{
    UINTN *failed = NULL;
    inside = most_inside = visits = 0;
    EFI_STATUS status = mp->startup_all_aps(mp, count_company, one_by_one, NULL, timeout_us, NULL, &failed);
    say("selftest: %s status=%lx ran=%u at_once=%u failed=%d", name, status, visits, most_inside,
        failed ? (int)failed[0] : -1);
    if (failed)
        boot->FreePool(failed);
}

void test_blocking_calls(void)
{
    call_all("all", FALSE, TIMEOUT_US);
    if (visits == cpu_total - 1)
        call_all("one-by-one", TRUE, 0);
}

static void EFIAPI stay(void *unused)
{
    (void)unused;
    wait_us(NEVER);
}

void test_stay_behind(void)
{
    EFI_EVENT done;
    boot->CreateEvent(0, TPL_APPLICATION, NULL, NULL, &done);
    mp->startup_this_ap(mp, stay, 1, done, 0, NULL, NULL);
    wait_us(TIMEOUT_US);
}
