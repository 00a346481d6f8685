; What the store kernels write: in iteration i, VALUE + i in every 8-byte lane (its low half, in a 4-byte store).
;
; Each kind of register has three macros. KIND_begin fills register 0 of that kind with VALUE, KIND_next adds 1 to each
; lane, and KIND_end cleans up. Register 1 holds all ones: -1 to subtract, and a mask that selects every byte.

%include "arch/kernels/walk.inc"

%define VALUE_LOW ecx

%assign TERNARY_ALL_ONES 0xFF
%assign UPPER_HALF       1

%macro gpr_begin 0
%endmacro

%macro gpr_next 0
    plain inc VALUE
%endmacro

%macro gpr_end 0
%endmacro

%macro mmx_begin 0
    plain movq mm0, VALUE
    plain pcmpeqd mm1, mm1
%endmacro

%macro mmx_next 0
    plain psubq mm0, mm1
%endmacro

%macro mmx_end 0
    plain emms
%endmacro

%macro sse_begin 0
    plain movq xmm0, VALUE
    plain punpcklqdq xmm0, xmm0
    plain pcmpeqd xmm1, xmm1
%endmacro

%macro sse_next 0
    plain psubq xmm0, xmm1
%endmacro

%macro sse_end 0
%endmacro

; The sum is made in one half and copied, because a 256-bit one needs AVX2, which Families 15h and 16h may lack.
%macro avx_begin 0
    sse_begin
    plain vinsertf128 ymm0, ymm0, xmm0, UPPER_HALF
%endmacro

%macro avx_next 0
    plain vpsubq xmm0, xmm0, xmm1
    plain vinsertf128 ymm0, ymm0, xmm0, UPPER_HALF
%endmacro

%macro avx_end 0
    plain vzeroupper
%endmacro

%macro avx512_begin 0
    plain vpbroadcastq zmm0, VALUE
    plain vpternlogd zmm1, zmm1, zmm1, TERNARY_ALL_ONES
%endmacro

%macro avx512_next 0
    plain vpsubq zmm0, zmm0, zmm1
%endmacro

%macro avx512_end 0
    avx_end
%endmacro

; The stores that a kernel exists for are marked.
%assign PLAIN     INSN_MARKED | INSN_STORE
%assign STREAMING PLAIN | INSN_STREAMING
%assign MAYBE     PLAIN | INSN_MAYBE_STREAMING

; store_to ADDRESS, FLAGS, WIDTH, MNEMONIC, REGISTER
%macro store_to 5
    access %2, %3, %4 %1, %5
%endmacro

; Weakly ordered stores may still be in a write-combining buffer, so every store kernel ends with a fence.
%macro fence_and_leave 0
    access INSN_OTHER, 0, sfence
    returns
%endmacro

; two_group_kernel NAME, ISA, KIND, WIDTH, REGISTER, FIRST_FLAGS, FIRST_MNEMONIC, SECOND_FLAGS, SECOND_MNEMONIC
%macro two_group_kernel 9
kernel %1, %2
    walk_begin
    %{3}_begin
    loop_begin
    walk_group store_to, %6, %4, %7, %5
    walk_group store_to, %8, %4, %9, %5
    %{3}_next
    next_iteration
    %{3}_end
    fence_and_leave
end_kernel
%endmacro
