; The switches between the model and its guest. System V calling convention.

default rel

VMCB_TSC_OFFSET equ 0x50
VMCB_RIP        equ 0x578
VMCB_RSP        equ 0x5D8
HOST_CS         equ 8
NS_PER_HPET     equ 10

; Instructions of world_run's own: from each of its first two RDTSCs to the guest, and from the guest to the third.
NS_PER_INSTRUCTION equ 64
ALARM_ENTRY_NS     equ 36 * NS_PER_INSTRUCTION
ENTRY_NS           equ 25 * NS_PER_INSTRUCTION
EXIT_NS            equ 4 * NS_PER_INSTRUCTION

struc host ; struct host_state in svm.c
    .cr3:  resq 1
    .gdtr: resb 10
    .idtr: resb 10
endstruc

struc run ; struct run in clock.c
    .vmcb:       resq 1
    .gprs:       resq 1
    .guest_tsc:  resq 1
    .alarm_ns:   resq 1
    .comparator: resq 1
endstruc

%macro push_preserved 0
    push rbx
    push rbp
    push r12
    push r13
    push r14
    push r15
%endmacro

%macro pop_preserved 0
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbp
    pop rbx
%endmacro

; Calls the macro %1 with each register and its number, but for RAX and RSP (which the VMCB holds) and RDX.
%macro each_register 1
    %1 rcx, 1
    %1 rbx, 3
    %1 rbp, 5
    %1 rsi, 6
    %1 rdi, 7
%assign n 8
%rep 8
    %1 r %+ n, n
%assign n n + 1
%endrep
%endmacro
RDX_NUMBER equ 2

%macro load 2
    mov %1, [rax + 8 * %2]
%endmacro

%macro store 2
    mov [rax + 8 * %2], %1
%endmacro

section .text
extern hv_main, hv_crashed

; void world_enter(struct cpu *cpu, void *stack_top, const struct host_state *host)
; The VMCB, first in *cpu, lacks only RIP and RSP. The guest's first act is to return from this call.
global world_enter:function hidden
world_enter:
    push_preserved
    lea rax, [.as_guest]
    mov [rdi + VMCB_RIP], rax
    mov [rdi + VMCB_RSP], rsp
    cli
    clgi
    mov rsp, rsi
    mov rax, [rdx + host.cr3]
    mov cr3, rax
    lgdt [rdx + host.gdtr]
    lidt [rdx + host.idtr]
    xor eax, eax
    mov ss, eax
    push HOST_CS
    lea rax, [.as_host]
    push rax
    retfq
.as_host:
    call hv_main
.as_guest:
    pop_preserved
    ret

; uint64_t world_run(const struct run *run)
; Sets the alarm, runs the guest to its next exit, and returns the nanoseconds that it ran. There is no branch here,
; so that the cost of the switch is a constant.
global world_run:function hidden
world_run:
    push_preserved
    push qword [rdi + run.gprs]
    rdtsc
    shl rdx, 32
    lea rax, [rax + rdx + ALARM_ENTRY_NS]
    add rax, [rdi + run.alarm_ns]
    xor edx, edx
    mov ecx, NS_PER_HPET
    div rcx
    mov rcx, [rdi + run.comparator]
    mov [rcx], eax
    stgi ; an old alarm that rang meanwhile would end this run at once, and perhaps every run after it
    clgi

    rdtsc
    shl rdx, 32
    lea rsi, [rax + rdx + ENTRY_NS] ; when the guest will start
    push rsi
    mov rcx, [rdi + run.vmcb]
    push rcx
    mov rax, [rdi + run.guest_tsc]
    sub rax, rsi
    mov [rcx + VMCB_TSC_OFFSET], rax

    mov rax, [rdi + run.gprs]
    each_register load
    load rdx, RDX_NUMBER
    pop rax
    vmrun
    cli ; QEMU leaves the guest's IF set
    mov rax, [rsp + 8]
    store rdx, RDX_NUMBER
    rdtsc

    shl rdx, 32
    lea rdx, [rax + rdx - EXIT_NS]
    pop rax
    sub rdx, rax
    pop rax
    each_register store
    mov rax, rdx
    pop_preserved
    ret

; void world_await_nmi(void)
global world_await_nmi:function hidden
world_await_nmi:
    stgi
.halt:
    hlt
    clgi
    ret

; The model takes its own NMIs here, only to clear them. One that comes just before the HLT above must still end it.
global world_nmi_entry:function hidden
world_nmi_entry:
    push rax
    lea rax, [world_await_nmi.halt]
    cmp rax, [rsp + 8]
    jne .return
    inc qword [rsp + 8]
.return:
    pop rax
    iretq

global world_fault_entry:function hidden
world_fault_entry:
    mov rdi, rsp
    and rsp, -16
    call hv_crashed

section .note.GNU-stack noalloc noexec nowrite progbits
