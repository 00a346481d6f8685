; Kernels for the checks of loads and stores.

%include "arch/kernels/check.inc"

%assign PAGE_BYTES 4096

repeated check_loads,       ISA_NONE,   INSN_LOAD,              8,  mov rax, [SLOT(slot, 8)]
repeated check_stores,      ISA_NONE,   INSN_STORE,             8,  mov [SLOT(slot, 8)], VALUE
repeated check_stores_16,   ISA_NONE,   INSN_STORE,             16, movdqa [SLOT(slot, 16)], xmm0
repeated check_stores_32,   ISA_AVX,    INSN_STORE,             32, vmovdqa [SLOT(slot, 32)], ymm0
repeated check_stores_64,   ISA_AVX512, INSN_STORE,             64, vmovdqa64 [SLOT(slot, 64)], zmm0
repeated check_memory_adds, ISA_NONE,   INSN_LOAD | INSN_STORE, 8,  add [SLOT(slot, 8)], VALUE
repeated check_locked_adds, ISA_NONE,   INSN_LOAD | INSN_STORE, 8,  lock add [SLOT(slot, 8)], VALUE
repeated check_prefetches,  ISA_NONE,   INSN_OTHER,             1,  prefetcht0 [SLOT(slot, 1)]

; Each has four bytes in one line and four in the next.
repeated check_split_loads, ISA_NONE, INSN_LOAD, 8, mov rax, [BASE + (2 * slot + 1) * CACHE_LINE_BYTES - 4]

kernel check_widths, ISA_NONE
    loop_begin
    access  MARKED_LOAD,  1,  movzx eax, byte [SLOT(0, 1)]
    access  MARKED_STORE, 1,  mov [SLOT(1, 1)], cl
    access  MARKED_LOAD,  2,  movzx eax, word [SLOT(2, 2)]
    access  MARKED_STORE, 2,  mov [SLOT(3, 2)], cx
    access  MARKED_LOAD,  4,  mov eax, [SLOT(4, 4)]
    access  MARKED_STORE, 4,  mov [SLOT(5, 4)], ecx
    access  MARKED_LOAD,  8,  mov rax, [SLOT(6, 8)]
    access  MARKED_STORE, 8,  mov [SLOT(7, 8)], rcx
    access  MARKED_LOAD,  16, movdqa xmm1, [SLOT(8, 16)]
    access  MARKED_STORE, 16, movdqa [SLOT(9, 16)], xmm0
    loop_and_leave

; Each cold line is alone in its page and each load keeps to one address, which gives a prefetcher nothing to follow.
%define COLD_LINE(n) BASE + ((n) + 1) * (PAGE_BYTES + CACHE_LINE_BYTES)

; The marked loads come from DRAM; the other two hit. One fence keeps the flushes behind the last loads, and the other
; keeps the next loads behind the flushes.
kernel check_cold, ISA_NONE
    loop_begin
    access  INSN_OTHER, 0, mfence
    %assign line 0
    %rep UNROLL
        access INSN_OTHER, 0, clflush [COLD_LINE(line)]
        %assign line line + 1
    %endrep
    access  INSN_OTHER, 0, mfence
    %assign line 0
    %rep UNROLL
        access MARKED_LOAD, 8, mov rax, [COLD_LINE(line)]
        %assign line line + 1
    %endrep
    access  INSN_LOAD, 8, mov r8, [BASE]
    access  INSN_LOAD, 8, mov r9, [BASE]
    loop_and_leave

; One page only, as a walk may fill the entries of its neighbours too. INVLPG serialises. Runs in ring 0 alone.
kernel check_cold_tlb, ISA_NONE
    loop_begin
    %rep UNROLL / 2
        access INSN_OTHER, 0, invlpg [BASE]
        access MARKED_LOAD, 8, mov rax, [BASE]
    %endrep
    loop_and_leave

; One instruction in four is a streaming store, so the filter discards most samples.
kernel check_sparse_stream, ISA_NONE
    loop_begin
    access  MARKED_STORE | INSN_STREAMING, 8, movnti [BASE], VALUE
    access  INSN_STORE, 8, mov [BASE + PAGE_BYTES], VALUE
    access  INSN_LOAD, 8, mov rax, [BASE + 2 * PAGE_BYTES]
    access  MARKED_STORE | INSN_STREAMING, 8, movnti [BASE + 8], VALUE
    plain   imul r8, VALUE
    plain   not r9
    loop_and_leave

repeated check_one_register, ISA_NONE, INSN_LOAD, 4, mov eax, [BASE]

; Loads from random lines, in an order that VALUE seeds. STRIDE is the mask of their offsets.
kernel check_scattered, ISA_NONE
    plain   mov r8, SCRAMBLER
    loop_begin
    plain   imul VALUE, r8
    plain   inc VALUE
    plain   mov r9, VALUE
    plain   shr r9, 40
    plain   and r9, STRIDE
    access  MARKED_LOAD, 8, mov rax, [BASE + r9]
    plain   mov r10, VALUE
    plain   shr r10, 20
    plain   and r10, STRIDE
    access  MARKED_LOAD, 8, mov rax, [BASE + r10]
    loop_and_leave
