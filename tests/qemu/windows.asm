; Workloads for `record -- code` that try what a step's page tables must forbid. -DTRY= names one. RDI is the buffer.
bits 64
default rel

%assign PAGE_LARGE 1 << 7

    jmp TRY

write_code:
    mov byte [write_code], 0
    ret

run_data:
    mov byte [rdi], 0xC3 ; RET
    jmp rdi

read_code_at_its_physical_address:
    lea rdi, [$]
read_data_at_its_physical_address:
    mov rax, cr3
    mov ecx, 48
    mov r8, 0x000FFFFFFFFFF000
.walk:
    sub ecx, 9
    mov rdx, rdi
    shr rdx, cl
    and edx, 511
    and rax, r8
    mov rax, [rax + 8 * rdx]
    test al, PAGE_LARGE
    jnz .page
    cmp ecx, 12
    jne .walk
.page:
    and rax, r8
    shr rax, cl
    shl rax, cl
    mov al, [rax]
    ret
