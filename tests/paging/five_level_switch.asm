; void five_level_switch(uint64_t table)
; CR4.LA57 can change only while paging is off, so this goes down to 32-bit mode and up again.
default rel

CR0_PAGING_BIT equ 31
CR4_LA57_BIT   equ 12

CODE_32 equ gdt.code_32 - gdt
CODE_64 equ gdt.code_64 - gdt

struc frame
    .firmware_gdtr: resb 16
    .own_gdtr:      resb 16
    .firmware_cs:   resq 1
endstruc

section .text

global five_level_switch
five_level_switch:
    pushfq
    cli
    push rbx                            ; the upper halves of these do not outlast 32-bit mode
    push rbp
    sub rsp, frame_size
    sgdt [rsp + frame.firmware_gdtr]
    mov eax, cs
    mov [rsp + frame.firmware_cs], rax
    lea rax, [gdt]
    mov word [rsp + frame.own_gdtr], gdt.end - gdt - 1
    mov [rsp + frame.own_gdtr + 2], rax
    lgdt [rsp + frame.own_gdtr]

    lea rsi, [.long_again]
    lea rax, [.compatibility]
    push CODE_32
    push rax
    retfq

bits 32
.compatibility:
    mov eax, cr0
    btr eax, CR0_PAGING_BIT
    mov cr0, eax
    mov ecx, cr4
    bts ecx, CR4_LA57_BIT
    mov cr4, ecx
    mov cr3, edi
    bts eax, CR0_PAGING_BIT
    mov cr0, eax
    push CODE_64
    push esi
    retf

bits 64
.long_again:
    mov esp, esp
    lgdt [rsp + frame.firmware_gdtr]
    lea rax, [.restored]
    push qword [rsp + frame.firmware_cs]
    push rax
    retfq
.restored:
    add rsp, frame_size
    pop rbp
    pop rbx
    popfq
    ret

section .rodata

align 8
gdt:
    dq 0
.code_32:
    dq 0x00CF9B000000FFFF
.code_64:
    dq 0x00AF9B000000FFFF
.end:
