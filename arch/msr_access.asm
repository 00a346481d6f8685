; RDMSR and WRMSR at known addresses, so that the exception handler can turn a #GP into a return value.

%include "arch/asm.inc"

; bool msr_read(uint32_t msr, uint64_t *value). Safe in an NMI unless it faults: the IRET would unblock NMIs.
export msr_read
    mov ecx, edi
    mov qword [rsi], 0
export msr_read_instruction
    rdmsr
    mov [rsi], eax
    mov [rsi + 4], edx
    mov eax, 1
    ret

; bool msr_write_untraced(uint32_t msr, uint64_t value). Likewise.
export msr_write_untraced
    mov ecx, edi
    mov eax, esi
    mov rdx, rsi
    shr rdx, 32
export msr_write_instruction
    wrmsr
    mov eax, 1
    ret

export msr_access_failed
    xor eax, eax
    ret
