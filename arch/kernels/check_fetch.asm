; Kernels for the checks of the fetch unit.
%include "arch/kernels/check.inc"

%assign COLD_LINES   4
%assign FAR_JUMPS    7

; jumps COUNT, BYTES: jumps to .line0, .line1 and so on, each over at least BYTES of code that never runs.
; The targets are odd and even, so that the low bits of the fetch addresses vary.
%macro jumps 2
    %assign line 0
    %rep %1
        branch INSN_MARKED, .line%[line], jmp .line%[line]
        %rep (%2) / FILLER_BYTES + 1
            unreached mov rax, SCRAMBLER
        %endrep
        %rep line
            unreached not r9
        %endrep
.line%[line]:
        %assign line line + 1
    %endrep
%endmacro

; A steady loop of a few lines.
kernel check_fetches, ISA_NONE
    loop_begin
    %rep UNROLL
        marked add r8, VALUE
        marked lea r9, [r9 + 0x1234]
        marked xor r11d, 0x12345678
    %endrep
    call_and_leave

; Each fetch is of another line.
kernel check_far_jumps, ISA_NONE
    loop_begin
    jumps   FAR_JUMPS, CACHE_LINE_BYTES
    call_and_leave

; Flushes the lines of the loop's tail, then jumps through them. The gaps defeat a prefetcher that takes the next line.
%macro cold_tail 0
    %assign line 0
    %rep COLD_LINES
        access INSN_OTHER, 0, clflush [.line%[line]]
        %assign line line + 1
    %endrep
    access  INSN_OTHER, 0, mfence
    jumps   COLD_LINES, 2 * CACHE_LINE_BYTES
    call_and_leave
%endmacro

kernel check_cold_code, ISA_NONE
    loop_begin
    cold_tail

; About as many of its fetches hit as miss, so a filter on misses has to discard a tag between most of its records.
kernel check_half_cold_code, ISA_NONE
    loop_begin
    %rep COLD_LINES * CACHE_LINE_BYTES / FILLER_BYTES
        plain mov rax, SCRAMBLER
    %endrep
    cold_tail

; INVLPG serialises, so the fetch after it needs the translation that it has just dropped. Runs in ring 0 alone.
kernel check_cold_itlb, ISA_NONE
    loop_begin
    access  INSN_OTHER, 0, invlpg [.next]
.next:
    call_and_leave
