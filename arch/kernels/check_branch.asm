; Kernels for the checks of branches. Where they set the carry flag first, it stays set: DEC leaves it alone.

%include "arch/kernels/check.inc"

; leap FLAGS, MNEMONIC: a branch that is always taken, over an instruction that would fault.
%macro leap 2
    branch  %1, %%over, %2 %%over
    unreached 0, ud2
%%over:
%endmacro

kernel check_taken, ISA_NONE
    plain   stc
    loop_begin
    leap    0, jmp                      ; keeps the first marked branch away from STC
    %rep UNROLL / 2
        leap INSN_MARKED, jc
        leap INSN_MARKED, jmp
    %endrep
    loop_and_leave

kernel check_not_taken, ISA_NONE
    plain   stc
    loop_begin
    leap    0, jmp
    %rep UNROLL
        branch INSN_MARKED, .loop, jnc .loop
    %endrep
    loop_and_leave

; Direct and indirect calls and an indirect jump.
kernel check_calls, ISA_NONE
    plain   lea r8, [.routine]
    plain   lea r9, [.landing]
    loop_begin
    branch  INSN_MARKED | INSN_STORE, .routine, call .routine
    branch  INSN_MARKED | INSN_STORE, .routine, call r8
    branch  INSN_MARKED, .landing, jmp r9
.routine:
    access  INSN_BRANCH | INSN_LOAD, POINTER_BYTES, ret
    %assign loop_first loop_first - 1   ; it runs twice
.landing:
    loop_and_leave

kernel check_returns, ISA_NONE
    loop_begin
    %rep UNROLL / 2
        branch INSN_STORE, .routine, call .routine
    %endrep
    branch  0, .done, jmp .done
.routine:
    access  INSN_MARKED | INSN_BRANCH | INSN_LOAD, POINTER_BYTES, ret
    %assign loop_first loop_first - (UNROLL / 2 - 1) ; it runs once for each call
.done:
    loop_and_leave

; Each marked branch follows one bit of a sequence that VALUE seeds. A shift does not fuse with its branch.
kernel check_random, ISA_NONE
    plain   mov r8, SCRAMBLER
    loop_begin
    plain   imul VALUE, r8
    plain   inc VALUE
    plain   mov rax, VALUE
    %assign toss 0
    %rep UNROLL / 2
        plain   shl rax, 1
        branch  INSN_MARKED, .tossed%[toss], jc .tossed%[toss]
        plain   not r9
.tossed%[toss]:
        %assign toss toss + 1
    %endrep
    loop_and_leave

; The marked instructions never run. The return is always predicted to go to the first of them, because its address
; on the stack was replaced.
kernel check_wrong_path, ISA_NONE
    plain   lea r8, [.resume]
    plain   stc
    loop_begin
    branch  INSN_STORE, .redirect, call .redirect
    %rep UNROLL
        unreached INSN_MARKED, not r9
    %endrep
    unreached INSN_MARKED, ud2
.redirect:
    access  INSN_STORE, POINTER_BYTES, mov [rsp], r8
    access  INSN_BRANCH | INSN_LOAD, POINTER_BYTES, ret
    unreached INSN_MARKED, ud2
.resume:
    branch  0, .done, jc .done
    unreached INSN_MARKED, not r9
.done:
    loop_and_leave
