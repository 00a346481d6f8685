; Kernels for the checks of the fetch unit.

%include "arch/kernels/check.inc"

%assign FILLER_BYTES 10
%assign COLD_LINES   4

; With the two instructions that end the loop, a prime number.
%assign FAR_JUMPS 9

; jumps COUNT, BYTES: jumps to .line0, .line1 and so on, each over at least BYTES of code that never runs.
%macro jumps 2
    %assign line 0
    %rep %1
        branch INSN_MARKED, .line%[line], jmp .line%[line]
        %rep (%2) / FILLER_BYTES + 1
            unreached 0, mov rax, SCRAMBLER
        %endrep
.line%[line]:
        %assign line line + 1
    %endrep
%endmacro

; Each fetch is of another line.
kernel check_far_jumps, ISA_NONE
    loop_begin
    jumps   FAR_JUMPS, CACHE_LINE_BYTES
    loop_and_leave

; Flushes the lines of its own tail, then jumps through them. The gaps defeat a prefetcher that takes the next line.
kernel check_cold_code, ISA_NONE
    loop_begin
    %assign line 0
    %rep COLD_LINES
        access INSN_OTHER, 0, clflush [.line%[line]]
        %assign line line + 1
    %endrep
    access  INSN_OTHER, 0, mfence
    jumps   COLD_LINES, 2 * CACHE_LINE_BYTES
    loop_and_leave

; INVLPG serialises, so the fetch after it needs the translation that it has just dropped. Runs in ring 0 alone.
kernel check_cold_itlb, ISA_NONE
    loop_begin
    access  INSN_OTHER, 0, invlpg [.loop]
    loop_and_leave
