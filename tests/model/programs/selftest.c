/*
 * model-selftest.efi [MISUSE]
 * A minimal IBS driver, to test the model without the probe. It samples loops of known length on the first and last
 * CPU, and prints what it saw. With an argument it commits that misuse, for the model to report.
 */
#include "lib/base/out.h"
#include "lib/base/text.h"
#include "tests/model/core/core.h"
#include "tests/model/firmware/image.h"
#include "tests/model/firmware/protocols.h"

#define LVT_0        (APIC_PAGE + 0x500)
#define PERIOD       UINT64_C(4096)
#define LAP_OPS      5
#define PERIODS      1000
#define GATE_BYTES   16
#define TIMEOUT_US   5000000
#define BUFFER_WORDS 32
#define LINE_BYTES   128

#define OP_RUNNING (OP_ENABLE | OP_COUNT_OPS | PERIOD / PERIOD_STEP)

#pragma GCC visibility push(hidden)
void selftest_stream(uint64_t *buffer, uint64_t laps);
void selftest_nmi(void);
extern uint32_t selftest_rearm;
#pragma GCC visibility pop

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *table);

static EFI_SYSTEM_TABLE *system_table;
static _Alignas(CACHE_LINE_BYTES) uint64_t buffer[BUFFER_WORDS];

static PRINTF_LIKE(1, 2) void say(const char *format, ...)
{
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(line, sizeof line, format, arguments);
    va_end(arguments);
    for (const char *at = line; *at; at++)
        system_table->ConOut->OutputString(system_table->ConOut, (CHAR16[]){(CHAR16)*at, 0});
    system_table->ConOut->OutputString(system_table->ConOut, L"\r\n");
}

static uint64_t ibs_read(enum ibs_register reg)
{
    return x86_rdmsr(IBS_MSR_BASE + reg);
}

static void ibs_write(enum ibs_register reg, uint64_t value)
{
    x86_wrmsr(IBS_MSR_BASE + reg, value);
}

static void run_periods(uint64_t periods)
{
    selftest_stream(buffer, periods * PERIOD / LAP_OPS);
}

static void EFIAPI sample_by_nmi(void *argument)
{
    (void)argument;
    static uint16_t idt[EXCEPTION_VECTORS][GATE_BYTES / sizeof(uint16_t)];
    struct table_register old, own = {sizeof idt - 1, (uint64_t)idt};
    __asm__ volatile("sidt %0" : "=m"(old));
    memcpy(idt, (const void *)old.base, sizeof idt);
    uint64_t entry = (uint64_t)selftest_nmi;
    idt[VECTOR_NMI][0] = (uint16_t)entry;
    entry >>= 16;
    memcpy(&idt[VECTOR_NMI][3], &entry, sizeof entry);

    __asm__ volatile("lidt %0" : : "m"(own) : "memory");
    *mmio(LVT_0) = DELIVERY_NMI;
    selftest_rearm = OP_RUNNING;
    ibs_write(OP_CTL, OP_RUNNING);
    run_periods(PERIODS);
    ibs_write(OP_CTL, 0);
    *mmio(LVT_0) = LVT_MASKED;
    __asm__ volatile("lidt %0" : : "m"(old) : "memory");
}

static void sample_streaming_store(void)
{
    ibs_write(OP_CTL2, OP_CTL2_STREAMING_ONLY);
    ibs_write(OP_CTL, OP_RUNNING);
    run_periods(PERIODS / 10);
    say("selftest: op val=%lu rip=+%lu address=+%lu data2=%lx data3=%lx", field_get(ibs_read(OP_CTL), OP_VALID),
        ibs_read(OP_DATA) & DATA_RIP_INVALID ? UINT64_MAX : ibs_read(OP_RIP) - (uint64_t)selftest_stream,
        ibs_read(DC_LINEAR) - (uint64_t)buffer, ibs_read(OP_DATA2), ibs_read(OP_DATA3));
    ibs_write(OP_CTL, 0);
    ibs_write(OP_CTL2, 0);
}

static void sample_on_last_cpu(void)
{
    EFI_GUID guid = MP_SERVICES_GUID;
    struct mp_services *mp;
    UINTN all, enabled;
    if (system_table->BootServices->LocateProtocol(&guid, NULL, (void **)&mp) || mp->count(mp, &all, &enabled))
        say("selftest: no MP Services");
    else if (all > 1)
        say("selftest: ap status %lx", mp->startup_this_ap(mp, sample_by_nmi, all - 1, NULL, TIMEOUT_US, NULL, NULL));
}

static void sample(void)
{
    say("selftest: loaded %s 4 GiB", (uint64_t)buffer < 4 * GIB ? "below" : "above");
    EFI_TPL level = system_table->BootServices->RaiseTPL(TPL_HIGH_LEVEL);
    sample_by_nmi(NULL);
    system_table->BootServices->RestoreTPL(level);
    sample_streaming_store();
    sample_on_last_cpu();
}

static void stop_in_one_write(uint64_t ctl)
{
    ibs_write(OP_CTL, ctl);
    ibs_write(OP_CTL, 0);
}

/* Returns false if the word names none. */
static bool misuse(struct span word)
{
    void *block;
    if (span_is(word, "short")) {
        stop_in_one_write(OP_ENABLE | (MIN_OP_PERIOD / PERIOD_STEP - 1));
    } else if (span_is(word, "stop")) {
        stop_in_one_write(OP_RUNNING);
    } else if (span_is(word, "l3missonly")) {
        ibs_write(OP_CTL, OP_L3_MISS_ONLY);
    } else if (span_is(word, "arm")) {
        ibs_write(OP_CTL, OP_RUNNING);
    } else if (span_is(word, "unmask")) {
        *mmio(LVT_0) = DELIVERY_NMI;
    } else if (span_is(word, "leak")) {
        system_table->BootServices->AllocatePool(EfiLoaderData, sizeof buffer, &block);
    } else if (span_is(word, "reset")) {
        ibs_write(OP_CTL, OP_RUNNING);
        system_table->RuntimeServices->ResetSystem(EfiResetShutdown, EFI_SUCCESS, 0, NULL);
    } else if (span_is(word, "ctl2")) {
        ibs_read(OP_CTL2);
    } else {
        return false;
    }
    return true;
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *table)
{
    char line[COMMAND_BYTES];
    system_table = table;
    struct span words = command_line(table, image, line);
    span_cut(&words, ' '); /* the program's name */
    if (!misuse(words))
        sample();
    return EFI_SUCCESS;
}
