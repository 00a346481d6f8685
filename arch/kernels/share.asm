; Kernels for lines that two CPUs share. STRIDE is the mask of the lines' offsets, and an iteration visits four of them.
; Each line comes once before any comes again, in an order that a stride prefetcher cannot follow.
%include "arch/kernels/check.inc"

%assign LINES_PER_ITERATION 4 ; as in lib/run/share.c

; each_line NAME, FLAGS, INSTRUCTION: it accesses [BASE + r8].
%macro each_line 3+
kernel %1, ISA_NONE
    plain   xor r8d, r8d
    loop_begin
    %rep LINES_PER_ITERATION
        plain   lea r8, [r8 + r8 * 4 + CACHE_LINE_BYTES]
        plain   and r8, STRIDE
        goes_to ADDRESS_WITHIN
        access  %2, 8, %3
    %endrep
    plain   dec ITERATIONS
    branch  0, .loop, jnz .loop
    loop_end
    access  INSN_OTHER, 0, mfence
    returns
end_kernel
%endmacro

each_line share_writes,  MARKED_STORE,     mov [BASE + r8], VALUE
each_line share_loads,   MARKED_LOAD,      mov rax, [BASE + r8]
each_line share_streams, MARKED_STREAMING, movnti [BASE + r8], VALUE
