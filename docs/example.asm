; Code for `record -- code file=example.bin`: one streaming store to each line of the buffer.
;
;   nasm -f bin example.asm -o example.bin

bits 64

; RDI is the buffer, RSI its size, RDX the number of earlier calls, and RCX the CPU's number.
    shr     rsi, 6
.line:
    movnti  [rdi], rdx
    add     rdi, 64
    dec     rsi
    jnz     .line
    sfence
    ret
