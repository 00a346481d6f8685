; Kernels of many kinds of instruction, each at an address of its own. No cache line has both kinds of store.
%include "arch/kernels/check.inc"

; streams WIDTH, INSTRUCTION: like at_slot, in the page after the slots.
%macro streams 2+
    %assign slot (slot + 1) % SLOTS
    %assign slot_offset PAGE_BYTES + slot * CACHE_LINE_BYTES + slot * 7 * (%1) % CACHE_LINE_BYTES
    at_offset slot_offset, MARKED_STREAMING, %1, %2
%endmacro

%macro each_width 0
    at_slot MARKED_LOAD,  1,  movzx eax, byte [HERE]
    at_slot MARKED_STORE, 1,  mov [HERE], cl
    at_slot MARKED_LOAD,  2,  movzx eax, word [HERE]
    at_slot MARKED_STORE, 2,  mov [HERE], cx
    at_slot MARKED_LOAD,  4,  mov eax, [HERE]
    at_slot MARKED_STORE, 4,  mov [HERE], ecx
    at_slot MARKED_LOAD,  8,  mov rax, [HERE]
    at_slot MARKED_STORE, 8,  mov [HERE], rcx
    at_slot MARKED_LOAD,  16, movdqa xmm1, [HERE]
    at_slot MARKED_STORE, 16, movdqa [HERE], xmm0
%endmacro

%macro each_streaming_store 0
    streams 4,  movnti [HERE], ecx
    streams 8,  movnti [HERE], rcx
    streams 16, movntdq [HERE], xmm0
    streams 16, movntps [HERE], xmm0
    streams 16, movntpd [HERE], xmm0
%endmacro

%macro fenced_leave 0-1+
    plain   dec ITERATIONS
    branch  0, .loop, jnz .loop
    loop_end
    %if %0
        access INSN_OTHER, 0, %1
    %endif
    access  INSN_OTHER, 0, sfence
    returns
end_kernel
%endmacro

kernel check_widths, ISA_NONE
    loop_begin
    each_width
    loop_and_leave

; Loads, stores, register ops and jumps in turn. Each is one op, and no neighbours can fuse.
kernel check_mixed, ISA_NONE
    loop_begin
    %rep 3
        at_slot MARKED_LOAD, 8, mov rax, [HERE]
        at_slot MARKED_STORE, 8, mov [HERE], VALUE
        at_slot MARKED_LOAD, 8, mov r9, [HERE]
        marked  imul r8, VALUE
        at_slot MARKED_STORE, 8, mov [HERE], VALUE
        leap    INSN_MARKED, jmp
    %endrep
    loop_and_leave

; every_kind: each width and direction of access, and each kind of branch, forward and back.
%macro every_kind 0
    each_width
    each_streaming_store
    at_slot MARKED_LOAD | INSN_STORE, 8, add [HERE], VALUE
    at_slot MARKED_LOAD, 4, xor eax, [HERE]
    at_slot INSN_MARKED | INSN_PREFETCH, 1, prefetcht0 [HERE]
    marked  imul r8, VALUE
    marked  test ITERATIONS, ITERATIONS
    branch  INSN_MARKED | INSN_NEVER_TAKEN, .loop, jz .loop
    branch  INSN_MARKED | INSN_ALWAYS_TAKEN, %%turn, jnz %%turn
%%routine:
    returns INSN_MARKED, %%after - kernel_name
%%back:
    calls   INSN_MARKED, %%routine, call %%routine
%%after:
    branch  INSN_MARKED, %%on, jmp %%on
%%turn:
    branch  INSN_MARKED | INSN_ALWAYS_TAKEN, %%back, jnz %%back
    unreached ud2
%%on:
    marked  rol r10, 5
%endmacro

kernel check_every, ISA_NONE
    loop_begin
    every_kind
    every_kind
    fenced_leave

; vector_kinds WIDTH, REGISTER, PLAIN_MOVE
%macro vector_kinds 3
    at_slot MARKED_LOAD,  %1, %3 %2, [HERE]
    at_slot MARKED_STORE, %1, %3 [HERE], %2
    streams %1, vmovntdq [HERE], %2
    streams %1, vmovntps [HERE], %2
    streams %1, vmovntpd [HERE], %2
%endmacro

kernel check_every_avx, ISA_AVX
    loop_begin
    vector_kinds 16, xmm0, vmovdqa
    vector_kinds 32, ymm0, vmovdqa
    fenced_leave vzeroupper

kernel check_every_avx512, ISA_AVX512
    loop_begin
    vector_kinds 64, zmm0, vmovdqa64
    vector_kinds 64, zmm1, vmovdqa64
    fenced_leave vzeroupper

; One instruction in four is a streaming store, so the filter discards most samples.
kernel check_sparse_stream, ISA_NONE
    loop_begin
    streams 8, movnti [HERE], VALUE
    at_slot INSN_STORE, 8, mov [HERE], VALUE
    at_slot INSN_LOAD, 8, mov rax, [HERE]
    streams 8, movnti [HERE], VALUE
    plain   imul r8, VALUE
    plain   not r9
    fenced_leave
