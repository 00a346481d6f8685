#include "arch/visit.h"

#include "arch/clock.h"
#include "arch/driver.h"
#include "arch/identify.h"
#include "arch/idt.h"
#include "arch/isa.h"
#include "arch/lvt.h"
#include "arch/msr.h"
#include "arch/paging.h"
#include "arch/x86.h"

static struct idt_copy idt;
static const struct image *image;

static uint64_t run_job(const struct kernel_job *job)
{
    program_entry *entry = job->kernel->entry;
    if (job->code_high) {
        paging_alias_image(image);
        entry = (program_entry *)((uintptr_t)entry + HIGH_ALIAS_BASE);
    }
    return entry(job->base, job->iterations, job->stride, job->value);
}

static struct cpu_ops cpu = {
    .cpuid = cpuid,
    .ticks = clock_ticks,
    .wait_us = clock_wait_us,
    .read_msr = msr_read,
    .write_msr = driver_write_msr,
    .route = lvt_route,
    .read_lvt = lvt_read,
    .write_lvt = lvt_write,
    .map = paging_map,
    .run = run_job,
    .start = driver_start,
    .count = driver_count,
    .poll = driver_poll,
    .rescue = driver_rescue,
    .stop = driver_stop,
};

static void run_body(void *context)
{
    const struct visit_call *call = context;
    image = call->image;
    cpu.ibs = identify_ibs();
    driver_begin(&cpu.ibs);
    cpu.isa = isa_enable();
    call->visit->body(&cpu, call->visit->context);
}

static void clean_up(void *context)
{
    struct visit_call *call = context;
    driver_end(call->visit->keep_controls, &call->outcome);
    paging_restore();
    isa_restore();
}

static void take_over(struct visit_call *call, void (*body)(void *))
{
    uint64_t rflags = interrupts_disable();
    idt_install(&idt);
    if (body) {
        exception_catch(CATCH_VISIT, body, call, &call->fault);
    }
    exception_catch(CATCH_VISIT, clean_up, call, &call->fault);
    idt_remove(&idt);
    interrupts_restore(rflags);
}

void visit_run(struct visit_call *call)
{
    take_over(call, run_body);
}

void visit_recover(struct visit_call *call)
{
    take_over(call, NULL);
}

void visit_forget(void)
{
    exception_forget_visit();
    driver_begin(&cpu.ibs);
    paging_forget();
}
