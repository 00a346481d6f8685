; What the kernels of the checks share. They never move BASE, so every address is known beforehand.

%include "arch/kernels/kernel.inc"

; Marked instructions in one iteration: enough to draw most samples, few enough that a line stays recently used.
%assign UNROLL 8

%assign MARKED_LOAD  INSN_MARKED | INSN_LOAD
%assign MARKED_STORE INSN_MARKED | INSN_STORE

; An odd multiplier that spreads every bit of a number over the high ones.
%assign SCRAMBLER 0x9E3779B97F4A7C15

; The address of a kernel's n-th marked access: aligned, in a line of its own, and with varied low bits.
%define SLOT(n, width) BASE + (n) * (CACHE_LINE_BYTES + (width))

%macro marked 1+
    access INSN_MARKED, 0, %1
%endmacro

; unreached FLAGS, INSTRUCTION: it lies in the loop, and every path goes round it.
%macro unreached 2+
    access %1, 0, %2
    %assign loop_first loop_first + 1
%endmacro

; Ends the loop and the kernel. A core may fuse this pair into one op, so no check is about either.
%macro loop_and_leave 0
    plain   dec ITERATIONS
    branch  0, .loop, jnz .loop
    loop_end
    leave_kernel
end_kernel
%endmacro

; repeated NAME, ISA, FLAGS, WIDTH, INSTRUCTION: a whole kernel of one marked instruction, which may use `slot`.
%macro repeated 5+
kernel %1, %2
    loop_begin
    %assign slot 0
    %rep UNROLL
        access INSN_MARKED | (%3), %4, %5
        %assign slot slot + 1
    %endrep
    %undef slot                         ; or the next kernel's argument would be expanded with this value
    loop_and_leave
%endmacro
