; The store kernels: stream_INSTRUCTION_WIDTH and mixed_WIDTH, with widths in bytes.
;
; An iteration makes 16 stores of the pattern in pattern.inc. The nth store of a call goes to BASE + n * STRIDE, and
; both must be multiples of the width; a stride of 0 is allowed. They return nothing.

%include "arch/kernels/pattern.inc"

; stream_kernel NAME, WIDTH, FLAGS, ISA, KIND, MNEMONIC, REGISTER
%macro stream_kernel 7
    two_group_kernel stream_%{1}_%2, %4, %5, %2, %7, %3, %6, %3, %6
%endmacro

stream_kernel movnti,   4,  STREAMING, ISA_NONE,    gpr,    movnti,    VALUE_LOW
stream_kernel movnti,   8,  STREAMING, ISA_NONE,    gpr,    movnti,    VALUE
stream_kernel movntq,   8,  STREAMING, ISA_NONE,    mmx,    movntq,    mm0
stream_kernel movntdq,  16, STREAMING, ISA_NONE,    sse,    movntdq,   xmm0
stream_kernel movntps,  16, STREAMING, ISA_NONE,    sse,    movntps,   xmm0
stream_kernel movntpd,  16, STREAMING, ISA_NONE,    sse,    movntpd,   xmm0
stream_kernel vmovntdq, 16, STREAMING, ISA_AVX,     sse,    vmovntdq,  xmm0
stream_kernel vmovntps, 16, STREAMING, ISA_AVX,     sse,    vmovntps,  xmm0
stream_kernel vmovntpd, 16, STREAMING, ISA_AVX,     sse,    vmovntpd,  xmm0
stream_kernel vmovntdq, 32, STREAMING, ISA_AVX,     avx,    vmovntdq,  ymm0
stream_kernel vmovntps, 32, STREAMING, ISA_AVX,     avx,    vmovntps,  ymm0
stream_kernel vmovntpd, 32, STREAMING, ISA_AVX,     avx,    vmovntpd,  ymm0
stream_kernel vmovntdq, 64, STREAMING, ISA_AVX512,  avx512, vmovntdq,  zmm0
stream_kernel vmovntps, 64, STREAMING, ISA_AVX512,  avx512, vmovntps,  zmm0
stream_kernel vmovntpd, 64, STREAMING, ISA_AVX512,  avx512, vmovntpd,  zmm0
stream_kernel movntss,  4,  MAYBE,     ISA_SSE4A,   sse,    movntss,   xmm0
stream_kernel movntsd,  8,  MAYBE,     ISA_SSE4A,   sse,    movntsd,   xmm0
stream_kernel movdiri,  4,  MAYBE,     ISA_MOVDIRI, gpr,    movdiri,   VALUE_LOW
stream_kernel movdiri,  8,  MAYBE,     ISA_MOVDIRI, gpr,    movdiri,   VALUE
stream_kernel mov,      4,  PLAIN,     ISA_NONE,    gpr,    mov,       VALUE_LOW
stream_kernel mov,      8,  PLAIN,     ISA_NONE,    gpr,    mov,       VALUE
stream_kernel mov,      16, PLAIN,     ISA_NONE,    sse,    movdqa,    xmm0
stream_kernel mov,      32, PLAIN,     ISA_AVX,     avx,    vmovdqa,   ymm0
stream_kernel mov,      64, PLAIN,     ISA_AVX512,  avx512, vmovdqa64, zmm0

; Eight stores of each kind in turn, so that the two kinds never share a cache line.
two_group_kernel mixed_8,  ISA_NONE,   gpr,    8,  VALUE, STREAMING, movnti,   PLAIN, mov
two_group_kernel mixed_16, ISA_NONE,   sse,    16, xmm0,  STREAMING, movntdq,  PLAIN, movdqa
two_group_kernel mixed_32, ISA_AVX,    avx,    32, ymm0,  STREAMING, vmovntdq, PLAIN, vmovdqa
two_group_kernel mixed_64, ISA_AVX512, avx512, 64, zmm0,  STREAMING, vmovntdq, PLAIN, vmovdqa64

; The rest take their address from one register, which has to move after each store.

; store_and_move REGISTER, FLAGS, WIDTH, INSTRUCTION
%macro store_and_move 4+
    %rep ACCESSES_PER_ITERATION
        walk_on
        access %2, %3, %4
        plain add %1, STRIDE
    %endrep
%endmacro

; masked_kernel MNEMONIC, WIDTH, ISA, KIND, REGISTER, MASK. These store through RDI, which is BASE.
%macro masked_kernel 6
kernel stream_%{1}_%2, %3
    %{4}_begin
    loop_begin
    store_and_move BASE, MAYBE, %2, %1 %5, %6
    %{4}_next
    next_iteration
    %{4}_end
    fence_and_leave
end_kernel
%endmacro

masked_kernel maskmovq,    8,  ISA_NONE, mmx, mm0,  mm1
masked_kernel maskmovdqu,  16, ISA_NONE, sse, xmm0, xmm1
masked_kernel vmaskmovdqu, 16, ISA_AVX,  sse, xmm0, xmm1

; Stores zeros, whatever VALUE is.
kernel stream_clzero_64, ISA_CLZERO
    plain mov rax, BASE
    loop_begin
    store_and_move rax, MAYBE, CACHE_LINE_BYTES, clzero
    next_iteration
    fence_and_leave
end_kernel

%assign XMM_BYTES 16

; MOVDIR64B copies from memory, so the pattern is first written to a line on the stack.
kernel stream_movdir64b_64, ISA_MOVDIR64B
    plain sub rsp, CACHE_LINE_BYTES
    sse_begin
    loop_begin
    %assign filled 0
    %rep CACHE_LINE_BYTES / XMM_BYTES
        access INSN_STORE, XMM_BYTES, movdqu [rsp + filled], xmm0
        %assign filled filled + XMM_BYTES
    %endrep
    store_and_move BASE, MAYBE | INSN_LOAD, CACHE_LINE_BYTES, movdir64b BASE, [rsp]
    sse_next
    next_iteration
    plain add rsp, CACHE_LINE_BYTES
    fence_and_leave
end_kernel

%assign QWORD_BYTES 8

; string_kernel WIDTH. An iteration is one REP STOSQ of WIDTH bytes. That counts as an instruction for each cache line,
; the fewest ops that it can take, so that a budget of work never ends before its samples are due.
%macro string_kernel 1
kernel stream_rep_stos_%1, ISA_NONE
    plain mov rax, VALUE
    loop_begin
    plain mov ecx, %1 / QWORD_BYTES
    access MAYBE, QWORD_BYTES, rep stosq
    plain lea BASE, [BASE + STRIDE - %1]
    plain inc rax
    next_iteration
    %assign loop_ops loop_ops + %1 / CACHE_LINE_BYTES - 1
    fence_and_leave
end_kernel
%endmacro

string_kernel 256
string_kernel 4096
string_kernel 16384
