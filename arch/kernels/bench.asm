; The yardstick of `bench`: a chain of dependent additions, each of which takes one core cycle on every AMD CPU.

%include "arch/kernels/kernel.inc"

%assign CHAIN_ADDITIONS 62 ; lib/commands/bench.c counts on two other instructions in the loop

; Returns VALUE times the number of additions.
kernel add_chain, ISA_NONE
    plain xor eax, eax
    loop_begin
    %rep CHAIN_ADDITIONS
        plain add rax, VALUE
    %endrep
    plain dec ITERATIONS
    branch 0, .loop, jnz .loop
    loop_end
    returns
end_kernel
