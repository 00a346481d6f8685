; Kernels that make their own code cold, for the checks of the fetch unit.

%include "arch/kernels/check.inc"

%assign COLD_LINES 4

; Flushes the lines of its own tail, then jumps through them. Every other line is padding, which defeats a prefetcher
; that takes the next line.
kernel check_cold_code, ISA_NONE
    loop_begin
    %assign line 0
    %rep COLD_LINES
        access SITE_OTHER, 0, clflush [.line%[line]]
        %assign line line + 1
    %endrep
    access  SITE_OTHER, 0, mfence
    %assign line 0
    %rep COLD_LINES
        branch SITE_MARKED, .line%[line], jmp .line%[line]
        times CACHE_LINE_BYTES int3
        align CACHE_LINE_BYTES, int3
.line%[line]:
        %assign line line + 1
    %endrep
    loop_and_leave

; INVLPG serialises, so the fetch after it needs the translation that it has just dropped. Runs in ring 0 alone.
kernel check_cold_itlb, ISA_NONE
    loop_begin
    access  SITE_OTHER, 0, invlpg [.loop]
    loop_and_leave
