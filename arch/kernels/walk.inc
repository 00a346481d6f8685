; A walk over BASE + n * STRIDE that spends few instructions on addresses: one LEA for a group of eight accesses.

%include "arch/kernels/kernel.inc"

%assign ACCESSES_PER_ITERATION 16 ; WALK_PLACES
%assign GROUP_ACCESSES         8

%define STRIDE_3 r8
%define STRIDE_5 r9
%define STRIDE_7 r10

; The next instruction goes to the next place of the walk.
%assign walk_place 0
%macro walk_on 0
    goes_to ADDRESS_WALK, walk_place
    %assign walk_place (walk_place + 1) % ACCESSES_PER_ITERATION
%endmacro

%macro walk_begin 0
    plain lea STRIDE_3, [STRIDE + STRIDE * 2]
    plain lea STRIDE_5, [STRIDE + STRIDE * 4]
    plain lea STRIDE_7, [STRIDE_3 + STRIDE * 4]
%endmacro

; walk_group MACRO, ARGUMENTS: calls `MACRO ADDRESS, ARGUMENTS` for each address of a group, and moves BASE past it.
%macro walk_group 2+
    walk_on
    %1 [BASE], %2
    walk_on
    %1 [BASE + STRIDE], %2
    walk_on
    %1 [BASE + STRIDE * 2], %2
    walk_on
    %1 [BASE + STRIDE_3], %2
    walk_on
    %1 [BASE + STRIDE * 4], %2
    walk_on
    %1 [BASE + STRIDE_5], %2
    walk_on
    %1 [BASE + STRIDE_3 * 2], %2
    walk_on
    %1 [BASE + STRIDE_7], %2
    plain lea BASE, [BASE + STRIDE * GROUP_ACCESSES]
%endmacro

; Ends the loop that loop_begin opened.
%macro next_iteration 0
    plain dec ITERATIONS
    branch 0, .loop, jnz .loop
    loop_end
%endmacro
