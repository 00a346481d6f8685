/* The board around IBS: what CPUID says of a hypervisor, machine checks, an AP's stack, and PAT. */
#include "tests/model/programs/selftest.h"

#define LEAF_HYPERVISOR 0x40000000u
#define LEAF_RAS        0x80000007u

#define MSR_MCG_CAP       0x179u
#define MSR_BANK_1_STATUS 0xC0002011u
#define MSR_BANK_2_STATUS 0xC0002021u

#define DEEP_BYTES (6 * KIB)
#define PAT_ALL_WC UINT64_C(0x0101010101010101)
#define LOADS      2000

void test_identity(void)
{
    struct cpuid name = x86_cpuid(LEAF_HYPERVISOR, 0);
    say("selftest: hypervisor=%u name=%s smca=%u", x86_cpuid(LEAF_FEATURES, 0).ecx >> 31,
        (const char *)(uint32_t[]){name.ebx, name.ecx, name.edx, 0}, x86_cpuid(LEAF_RAS, 0).ebx >> 3 & 1);
    say("selftest: banks=%u status=%lx", (uint8_t)x86_rdmsr(MSR_MCG_CAP), x86_rdmsr(MSR_BANK_2_STATUS));
}

static void take_machine_checks(bool clear)
{
    struct idt idt;
    EFI_TPL level = boot->RaiseTPL(TPL_HIGH_LEVEL);
    selftest_clears_mcip = clear;
    idt_take(&idt, VECTOR_MC, selftest_machine_check);
    sample_by_nmi(20);
    idt_give_back(&idt);
    boot->RestoreTPL(level);
    say("selftest: %u machine checks, status=%lx", selftest_machine_checks, x86_rdmsr(MSR_BANK_1_STATUS));
}

void test_machine_checks(void)
{
    take_machine_checks(true);
}

void test_mcip_left_set(void)
{
    take_machine_checks(false);
}

static void EFIAPI use_stack(void *deep)
{
    volatile uint8_t bytes[DEEP_BYTES];
    bytes[deep ? 0 : DEEP_BYTES - 1] = 0;
    (void)bytes;
}

void test_stack(void)
{
    mp->startup_this_ap(mp, use_stack, 1, NULL, 0, NULL, NULL);
    say("selftest: now a deep one");
    mp->startup_this_ap(mp, use_stack, 1, NULL, 0, mp, NULL);
}

/*
 * With this PAT all memory is WC, even the APIC's page. The CPUs cannot change their PATs at the same instant, and the
 * model checks every access to the APIC. So firmware's timer, which interrupts CPU 0, is held off meanwhile.
 */
static void load_from_wc(unsigned cpu, bool everywhere)
{
    static uint64_t word;
    uint64_t pat = x86_rdmsr(MSR_PAT);
    EFI_TPL level = cpu == 0 ? boot->RaiseTPL(TPL_HIGH_LEVEL) : 0;
    if (cpu == 1 || everywhere)
        x86_wrmsr(MSR_PAT, PAT_ALL_WC);
    meet();
    if (cpu == 1) {
        ibs_write(OP_CTL, OP_RUNNING);
        selftest_load((uint64_t)&word, LOADS, 0);
        ibs_write(OP_CTL, 0);
    }
    meet();
    x86_wrmsr(MSR_PAT, pat);
    if (cpu == 0)
        boot->RestoreTPL(level);
}

static void with_one_pat(unsigned cpu)
{
    load_from_wc(cpu, true);
}

static void with_two_pats(unsigned cpu)
{
    load_from_wc(cpu, false);
}

void test_equal_pats(void)
{
    run_on_all(with_one_pat);
}

void test_unequal_pats(void)
{
    run_on_all(with_two_pats);
}
