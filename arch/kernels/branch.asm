; The kernel of the `branch` workload. lib/workload/branch.c repeats its arithmetic.

%include "arch/kernels/walk.inc"

%assign MULTIPLIER 0x2C9277B5
%assign HEADS_STEP 1
%assign TAILS_STEP 3
%assign CALL_STEP  4

; Takes one branch of each kind in an iteration. Every path changes the state, which starts as VALUE and is returned.
kernel branch_mix, ISA_NONE
    plain mov rax, VALUE
    plain lea r8, [.landing]
    loop_begin
    plain imul rax, rax, MULTIPLIER
    plain test rax, rax
    branch INSN_MARKED, .tails, js .tails           ; at random
    plain add rax, HEADS_STEP
    branch 0, .joined, jmp .joined
.joined:
    plain test ITERATIONS, ITERATIONS
    branch INSN_NEVER_TAKEN, .astray, jz .astray
    calls 0, .callee, call .callee
    branch INSN_INDIRECT, .landing, jmp r8
.resume:
    next_iteration
    returns

    ; As long as the other arm, so that every iteration has the same number of instructions.
.tails:
    plain add rax, TAILS_STEP
    branch 0, .joined, jmp .joined

    %assign outside_first insn_count
.callee:
    plain add rax, CALL_STEP
    returns
.landing:
    plain test ITERATIONS, ITERATIONS
    branch INSN_ALWAYS_TAKEN, .resume, jnz .resume
    %assign loop_ops loop_ops + insn_count - outside_first

.astray:
    plain not rax
    branch 0, .resume, jmp .resume
end_kernel
