; The kernels of the `load` and `chase` workloads.

%include "arch/kernels/walk.inc"

%assign WORD_BYTES 8

; add_from ADDRESS, SUM
%macro add_from 2
    access INSN_MARKED | INSN_LOAD, WORD_BYTES, add %2, %1
%endmacro

; Returns VALUE plus the words at BASE + n * STRIDE, 16 to an iteration. No address depends on a load, so they overlap.
kernel load_sum, ISA_NONE
    walk_begin
    plain mov rax, VALUE
    loop_begin
    %rep ACCESSES_PER_ITERATION / GROUP_ACCESSES
        walk_group add_from, rax
    %endrep
    next_iteration
    returns
end_kernel

; Each word holds the offset from BASE of the next. Follows 16 links an iteration from offset VALUE; returns the last.
kernel chase_links, ISA_NONE
    plain mov rax, VALUE
    loop_begin
    %rep ACCESSES_PER_ITERATION
        goes_to ADDRESS_WITHIN
        access INSN_MARKED | INSN_LOAD, WORD_BYTES, mov rax, [BASE + rax]
    %endrep
    next_iteration
    returns
end_kernel
