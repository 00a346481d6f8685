#include "arch/halt.h"

#include "arch/apic.h"
#include "arch/clock.h"
#include "arch/driver.h"
#include "arch/halt_wait.h"
#include "arch/idt.h"

/* The task priority holds back all but the top class of vectors, and for a while that class is the probe's. */
#define TOP_CLASS_FIRST   0xF0U
#define TOP_CLASS_BITS    BITS(31, 16) /* of the last word of ISR and IRR */
#define HOLDING_PRIORITY  (TOP_CLASS_FIRST - APIC_CLASS_VECTORS)
#define WAKE_BIT          BIT(WAKE_VECTOR - TOP_CLASS_FIRST)
#define TIMER_PERIODIC    BIT(17)
#define TIMER_DEADLINE    BIT(18)
#define TIMER_DIVIDE_BY_1 0xBU

#define MILLISECOND_US 1000U
#define TIMINGS        3U

static uint64_t top_class(uint32_t offset)
{
    return field_get(apic_read(offset), TOP_CLASS_BITS);
}

static void borrow(struct timer_state *timer)
{
    struct idt_gate *gates = &this_cpu()->idt.gates[TOP_CLASS_FIRST];
    for (unsigned i = 0; i < APIC_CLASS_VECTORS; i++) {
        timer->gates[i] = gates[i];
        gates[i] = idt_gate_to((uintptr_t)halt_interrupt_entry);
    }
    timer->swallowed = 0;
    timer->spurious = apic_read(APIC_SPURIOUS);
    timer->priority = apic_read(APIC_TASK_PRIORITY);
    timer->lint0 = apic_read(APIC_LVT_LINT0) & (uint32_t) ~(LVT_DELIVERY_STATUS | APIC_LVT_REMOTE_IRR);
    timer->entry = apic_read(APIC_LVT_TIMER) & (uint32_t)~LVT_DELIVERY_STATUS;
    timer->divide = apic_read(APIC_TIMER_DIVIDE);
    timer->count = apic_read(timer->entry & TIMER_PERIODIC ? APIC_TIMER_INITIAL : APIC_TIMER_CURRENT);
    timer->borrowed = true;
    apic_write(APIC_SPURIOUS, timer->spurious | APIC_SPURIOUS_SOFTWARE_ENABLE);
    apic_write(APIC_TASK_PRIORITY, HOLDING_PRIORITY);
    apic_write(APIC_LVT_LINT0, timer->lint0 | LVT_MASKED); /* the legacy PIC ignores the priority */
    apic_write(APIC_TIMER_INITIAL, 0);
    apic_write(APIC_TIMER_DIVIDE, TIMER_DIVIDE_BY_1);
}

static void give_back(const struct timer_state *timer)
{
    struct idt_gate *gates = &this_cpu()->idt.gates[TOP_CLASS_FIRST];
    for (unsigned i = 0; i < APIC_CLASS_VECTORS; i++) {
        gates[i] = timer->gates[i];
        if (timer->swallowed & BIT(i)) {
            apic_interrupt_self(TOP_CLASS_FIRST + i);
        }
    }
    apic_write(APIC_LVT_TIMER, timer->entry);
    apic_write(APIC_TIMER_DIVIDE, timer->divide);
    apic_write(APIC_TIMER_INITIAL, timer->count);
    apic_write(APIC_LVT_LINT0, timer->lint0);
    apic_write(APIC_TASK_PRIORITY, timer->priority);
    if (!(timer->spurious &
          APIC_SPURIOUS_SOFTWARE_ENABLE)) { /* else the driver may have set it, and cleared it since */
        apic_write(APIC_SPURIOUS, timer->spurious);
    }
}

/* Returns whether the interrupt that has just been taken, if any, was the timer's. */
static bool acknowledge(struct timer_state *timer)
{
    uint64_t taken = top_class(APIC_IN_SERVICE_LAST);
    if (taken) {
        timer->swallowed |= taken & ~WAKE_BIT;
        apic_write(APIC_EOI, 0);
    }
    return taken & WAKE_BIT;
}

/* Stops the timer and takes its interrupt, if that is pending. Returns whether it came. */
static bool settle(struct timer_state *timer)
{
    apic_write(APIC_TIMER_INITIAL, 0);
    bool came = acknowledge(timer);
    for (unsigned tries = 0; tries < APIC_CLASS_VECTORS && (top_class(APIC_REQUESTED_LAST) & WAKE_BIT); tries++) {
        admit_interrupt();
        came |= acknowledge(timer);
    }
    return came;
}

/* Its ticks in a millisecond; 0 unless it counts, and its interrupt reaches the handler. */
static uint64_t prove_timer(struct timer_state *timer)
{
    apic_write(APIC_LVT_TIMER, WAKE_VECTOR);

    /* An SMI or a hypervisor may hold this CPU up while the timer runs on, so the shortest timing is used. */
    uint32_t left = 0;
    for (unsigned i = 0; i < TIMINGS; i++) {
        apic_write(APIC_TIMER_INITIAL, UINT32_MAX);
        clock_wait_us(MILLISECOND_US);
        left = (uint32_t)max_u64(left, apic_read(APIC_TIMER_CURRENT));
    }
    apic_write(APIC_TIMER_INITIAL, 1);
    clock_wait_us(MILLISECOND_US);
    return settle(timer) && left ? UINT32_MAX - left : 0;
}

static bool timer_is_free(void)
{
    uint64_t base;
    return apic_find(&base) != APIC_DISABLED && !(apic_read(APIC_LVT_TIMER) & TIMER_DEADLINE) &&
           !top_class(APIC_IN_SERVICE_LAST) && !top_class(APIC_REQUESTED_LAST);
}

bool halt_borrow_timer_awake(bool periodic)
{
    struct cpu_state *state = this_cpu();
    if (!state->timer.borrowed) {
        if (!timer_is_free()) {
            return false;
        }
        borrow(&state->timer);
    }
    if (!state->timer.ticks_per_ms) {
        state->timer.ticks_per_ms = prove_timer(&state->timer);
    }
    apic_write(APIC_LVT_TIMER, WAKE_VECTOR | (periodic ? TIMER_PERIODIC : 0));
    return state->timer.ticks_per_ms;
}

/* Family 10h's timer stops in C1E (erratum 400). The timer is periodic, so that a second ring follows a lost one. */
bool halt_borrow_timer(void)
{
    return this_cpu()->ops.ibs.generation != GENERATION_K10 && halt_borrow_timer_awake(true);
}

void halt_start_timer(uint64_t ticks)
{
    apic_write(APIC_TIMER_INITIAL, (uint32_t)min_u64(ticks, UINT32_MAX));
}

void halt_acknowledge(void)
{
    acknowledge(&this_cpu()->timer);
}

void halt_stop_timer(void)
{
    settle(&this_cpu()->timer);
}

void halt_sleep(const struct sleep *sleep)
{
    static void (*const ways[])(uint16_t address) = {
        [SLEEP_HLT] = sleep_in_hlt, [SLEEP_MWAIT] = sleep_in_mwait, [SLEEP_PORT] = sleep_in_port};
    struct timer_state *timer = &this_cpu()->timer;
    if (!timer->borrowed || !timer->ticks_per_ms) {
        return;
    }
    uint64_t ticks = timer->ticks_per_ms * sleep->microseconds / MILLISECOND_US + 1;
    apic_write(APIC_TIMER_INITIAL, (uint32_t)min_u64(ticks, UINT32_MAX));
    if (sleep->msr) {
        driver_write_msr(sleep->msr, sleep->value);
    }
    ways[sleep->way](sleep->address);
    settle(timer);
}

void halt_return_timer(void)
{
    struct timer_state *timer = &this_cpu()->timer;
    if (timer->borrowed) {
        timer->borrowed = false;
        settle(timer); /* an exception may have cut a halt short */
        give_back(timer);
    }
}
