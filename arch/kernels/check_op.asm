; Kernels for the checks of counting and of what an op is.

%include "arch/kernels/check.inc"

; So many that fusing the two instructions which end the loop hardly changes the count of ops.
%assign COUNTED_GROUPS 12

; Single-op instructions that no core fuses or eliminates, in four independent chains.
kernel check_adds, ISA_NONE
    loop_begin
    %rep COUNTED_GROUPS
        marked add r8, VALUE
        marked add r9, VALUE
        marked add r10, VALUE
        marked add r11, VALUE
    %endrep
    loop_and_leave

; As many ops, each of which waits at least three cycles for the one before.
kernel check_multiplies, ISA_NONE
    loop_begin
    %rep COUNTED_GROUPS * 4
        marked imul rax, VALUE
    %endrep
    loop_and_leave

; Registers only, in instructions of several lengths, none of them one byte.
kernel check_lengths, ISA_NONE
    loop_begin
    %rep 2
        marked add eax, ecx
        marked imul r8, VALUE
        marked lea r9, [r9 + 0x1234]
        marked rol r10, 5
        marked xor r11d, 0x12345678
    %endrep
    plain   not rdx                     ; keeps the last of them away from the branch
    loop_and_leave

; Returns a sum that depends on every step, on four registers, on the carry flag and on memory.
kernel check_sum, ISA_NONE
    plain   mov rax, VALUE
    plain   mov r8, VALUE
    plain   mov r9, VALUE
    plain   mov r10, VALUE
    loop_begin
    plain   add r8, rax
    marked  adc r9, r8
    marked  rol r9, 7
    at_offset 0, INSN_STORE, 8, mov [HERE], r9
    marked  adc r10, ITERATIONS
    marked  rol r10, 11
    at_offset 0, INSN_LOAD, 8, xor rax, [HERE]
    plain   add rax, r10
    marked  rol rax, 13
    loop_and_leave

; A string instruction, which most cores run from microcode.
kernel check_string, ISA_NONE
    plain   mov r8, BASE
    loop_begin
    plain   mov rdi, r8
    %rep UNROLL
        access MARKED_STORE | INSN_OTHER, 8, stosq
    %endrep
    loop_and_leave

; Each iteration rewrites an operand of its own. BASE is a writable alias of its first byte.
kernel check_self_modifying, ISA_NONE
    loop_begin
    at_offset .patched + 1 - kernel_name, INSN_STORE, 1, mov [HERE], sil
    marked  add r8, VALUE
    at_offset 0, MARKED_LOAD, 1, movzx r9d, byte [HERE]
.patched:
    marked  mov eax, 0x12345678
    at_offset 1, MARKED_LOAD, 1, movzx r9d, byte [HERE]
    marked  rol r10, 5
    loop_and_leave
