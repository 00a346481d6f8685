/* A copy of the current IDT in which the NMI and the fatal exceptions are the probe's. */
#pragma once

#include <stdint.h>

#define IDT_GATES 256

struct idt_gate {
    uint16_t offset_low;
    uint16_t selector;
    uint16_t flags;
    uint16_t offset_middle;
    uint32_t offset_high;
    uint32_t reserved;
};

struct __attribute__((packed)) idt_register {
    uint16_t limit;
    const struct idt_gate *base;
};

/* Too large for an AP's stack. */
struct idt_copy {
    _Alignas(sizeof(struct idt_gate)) struct idt_gate gates[IDT_GATES];
    struct idt_register original;
};

static inline struct idt_register idt_current(void)
{
    struct idt_register idtr;
    __asm__ volatile("sidt %0" : "=m"(idtr));
    return idtr;
}

struct idt_gate idt_gate_to(uintptr_t handler);

void idt_install(struct idt_copy *copy);
void idt_remove(const struct idt_copy *copy);
