; Kernels for the checks of branches. Where they set the carry flag first, it stays set: DEC leaves it alone.
%include "arch/kernels/check.inc"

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
        branch INSN_MARKED | INSN_NEVER_TAKEN, .loop, jnc .loop
    %endrep
    loop_and_leave

; Direct jumps, forward and back in turn.
kernel check_jumps, ISA_NONE
    loop_begin
    %assign turn 0
    %rep UNROLL / 2
        branch INSN_MARKED, .turn%[turn], jmp .turn%[turn]
.back%[turn]:
        branch INSN_MARKED, .on%[turn], jmp .on%[turn]
.turn%[turn]:
        branch INSN_MARKED, .back%[turn], jmp .back%[turn]
        unreached ud2
.on%[turn]:
        %assign turn turn + 1
    %endrep
    loop_and_leave

; Direct and indirect calls and an indirect jump.
kernel check_calls, ISA_NONE
    plain   lea r8, [.routine]
    plain   lea r9, [.landing]
    loop_begin
    calls   INSN_MARKED, .routine, call .routine
    calls   INSN_MARKED | INSN_INDIRECT, .routine, call r8
    branch  INSN_MARKED | INSN_INDIRECT, .landing, jmp r9
.routine:
    returns
    %assign loop_first loop_first - 1   ; it runs twice
.landing:
    loop_and_leave

; Each routine has one caller, so that each return has a known target.
kernel check_returns, ISA_NONE
    loop_begin
    %assign routine 0
    %rep UNROLL / 2
        calls 0, .routine%[routine], call .routine%[routine]
.after%[routine]:
        %assign routine routine + 1
    %endrep
    branch  0, .done, jmp .done
    %assign routine 0
    %rep UNROLL / 2
.routine%[routine]:
        returns INSN_MARKED, .after%[routine] - kernel_name
        %assign routine routine + 1
    %endrep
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

; The return is always predicted to go to code that never runs, because its address on the stack was replaced.
kernel check_wrong_path, ISA_NONE
    plain   lea r8, [.resume]
    plain   stc
    loop_begin
    calls   0, .redirect, call .redirect
    %rep UNROLL
        unreached not r9
    %endrep
    unreached ud2
.redirect:
    goes_to ADDRESS_STACK
    access  INSN_STORE, POINTER_BYTES, mov [rsp], r8
    returns 0, .resume - kernel_name
    unreached ud2
.resume:
    branch  INSN_ALWAYS_TAKEN, .done, jc .done
    unreached not r9
.done:
    loop_and_leave

; Each compare and the branch after it may become one op.
kernel check_fusable, ISA_NONE
    loop_begin
    %rep UNROLL / 2
        marked  cmp ITERATIONS, 0
        branch  INSN_MARKED | INSN_NEVER_TAKEN, .loop, je .loop
    %endrep
    loop_and_leave
