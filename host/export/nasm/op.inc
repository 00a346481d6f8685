; ---- An op record: whose it is, its kind and its branch ----

RULES_OF_ANOTHER_OP equ 1 << RULE_KIND | 1 << RULE_BRANCH | 1 << RULE_LINEAR
LINEAR_ACCESS_BITS  equ OP_DATA3_ACCESS | OP_DATA3_LIN_ADDR_VALID

; if_no_linear LABEL: unless the record is of an access, and has its linear address.
%macro if_no_linear 1
    if_none op_data3, OP_DATA3_ACCESS, %1
    if_none op_data3, OP_DATA3_LIN_ADDR_VALID, %1
%endmacro

%macro go_to_next_insn 0
    add insn, row_size
    mov facts, [insn + row.facts]
%endmacro

section .text
judge_op:
    mov op_data2, OP_DATA2
    mov op_data3, OP_DATA3
    call judge_origin
    if_is [filters], ne, 0, .timing ; a filter may pass nothing but such records, so their share says nothing then
%if !FETCH_PERIOD && OP_PERIOD >= (COUNTS_OPS ? LONG_PERIOD_OPS : LONG_PERIOD_CYCLES)
    cmp qword [origin], ORIGIN_UNSAID
    expect ne, RULE_RIP_VALID, "RipInvalid 0 in most records"
%endif
    cmp qword [origin], ORIGIN_FIRMWARE
    expect ne, RULE_FOREIGN, "few records from outside the program and the harness"
.timing:
    call judge_timing
    or [seen_in_data2], op_data2
    mov rax, BR_TARGET
    mov [last_target], rax
    mov rax, OP_RIP
    mov [last_rip], rax

    ; Erratum 337 can spoil any field, and 1197 gives records with the address 0.
    if_any [traits], ERRATUM_337, .spoiled
    if_none [traits], ERRATUM_1197, .done
    if_is OP_RIP, e, 0, .spoiled
.done:
    ret
.spoiled:
    mov qword [origin], ORIGIN_UNSAID
    jmp forget_judgement

judge_origin:
    mov qword [origin], ORIGIN_UNSAID
    if_none [caps], CAP_RIP_INVALID_CHK, .has_rip
    if_any OP_DATA, OP_DATA_RIP_INVALID, .done
.has_rip:
    mov qword [origin], ORIGIN_PROGRAM
    mov rax, OP_RIP
    call find_window
    if_is rcx, e, CODE_window, judge_own

    ; While the units run, nothing but the program touches its data.
    mov qword [origin], ORIGIN_UNEXPLAINED
    if_no_linear .elsewhere
    call find_data
    if_is rcx, ne, 0, .located
.elsewhere:
    if_in_harness OP_RIP, .harness
    if_is OP_RIP, b, SMM_LOWEST, .located
    if_is OP_RIP, ae, SMM_END, .located
    mov qword [origin], ORIGIN_FIRMWARE
    jmp .located
.harness:
    mov qword [origin], ORIGIN_HARNESS
.located:
    cmp qword [origin], ORIGIN_UNEXPLAINED
    expect ne, RULE_RIP, "the RIP of code that can have run"
.done:
    ret

; Returns in RCX the data window that holds DC_LINAD, or 0.
find_data:
    mov rax, DC_LINAD
    call find_window
    if_is rcx, ne, CODE_window, .done
    xor ecx, ecx
.done:
    ret

; The counters have 16 bits, which a slow access may overflow.
judge_timing:
    if_any [traits], ERRATUM_1212, .done
    if_any OP_DATA, OP_DATA_MICROCODE, .done
    if_none op_data3, OP_DATA3_ACCESS, .quick
    if_any op_data3, OP_DATA3_DC_MISS | OP_DATA3_UC_MEM_ACC | OP_DATA3_WC_MEM_ACC, .done
.quick:
    get_field rax, OP_DATA, OP_DATA_TAG_TO_RET
    get_field rcx, OP_DATA, OP_DATA_COMP_TO_RET
    cmp rcx, 1
    adc rcx, 0
    cmp rax, rcx
    expect ae, RULE_TIMING, "TagToRetCtr above 0 and at least CompToRetCtr"
.done:
    ret

judge_own:
    call find_insn
    mov insn, rax
    test insn, insn
    expect nz, RULE_RIP, "the RIP at the start of an instruction"
    if_is insn, e, 0, judge_microcode
    mov facts, [insn + row.facts]
    expect_clear facts, UNREACHED, RULE_RIP, "the RIP of an instruction that retires"
    if_any facts, UNREACHED, judge_microcode
    call judge_insn
    jmp judge_microcode

; expect_kind COLUMN, SOURCE, BIT, RULE, NAME
%macro expect_kind 5
    count_judged %4
    cmp qword [insn + %1], MAY
    je %%done
    ja %%due
    expect_clear %2, %3, %4, %5, " 0 for this instruction"
    jmp %%done
%%due:
    expect_set %2, %3, %4, %5, " 1 for this instruction"
%%done:
%endmacro

judge_insn:
    mov qword [fused], 0
    if_none facts, MAY_FUSE, .chosen
    if_any facts, IS_NOP, .nop
    test_bits OP_DATA, OP_DATA_BRN_RET
    setnz [fused]
    jmp .chosen
.nop: ; it may fuse with whatever follows, and the record then shows that
    if_any OP_DATA, OP_DATA_BRN_RET, .follower
    if_none op_data3, OP_DATA3_ACCESS, .chosen
.follower:
    go_to_next_insn
.chosen:
    if_any facts, OPAQUE, judge_opaque
    if_none facts, OPAQUE_BEFORE_ZEN, .documented
    if_any [traits], BEFORE_ZEN, judge_opaque
.documented:
    expect_kind row.ld_op, op_data3, OP_DATA3_LD_OP, RULE_KIND, "LdOp"
    expect_kind row.st_op, op_data3, OP_DATA3_ST_OP, RULE_KIND, "StOp"
    count_judged RULE_BRANCH
    if_any [fused], 1, .access
    expect_kind row.brn_ret, OP_DATA, OP_DATA_BRN_RET, RULE_BRANCH, "BrnRet"
.access:
    if_none facts, LOADS | STORES | PREFETCHES, .branch
    if_any op_data3, OP_DATA3_ACCESS, .accesses
    if_is [insn + row.ld_op], e, YES, .accesses
    if_is [insn + row.st_op], ne, YES, .branch
.accesses:
    mov byte [main_op], 1
    call judge_access
.branch:
    if_none [fused], 1, .alone
    go_to_next_insn
.alone:
    if_none facts, BRANCHES, .done
    if_any OP_DATA, OP_DATA_BRN_RET, judge_branch
    if_is [insn + row.brn_ret], e, YES, judge_branch
.done:
    ret

judge_branch:
    if_none facts, RETURNS, .no_return
    expect_set OP_DATA, OP_DATA_RETURN, RULE_RETURN, "OpReturn 1 for a return"
    jmp .mispredict
.no_return:
    expect_clear OP_DATA, OP_DATA_RETURN, RULE_RETURN, "OpReturn 0 for this branch"
.mispredict:
    if_none facts, DIRECT, .fusion
    expect_clear OP_DATA, OP_DATA_BRN_MISP, RULE_MISPREDICT, "OpBrnMisp 0 for most direct jumps"
.fusion:
    call judge_fusion
    if_any facts, TAKEN, .taken
    if_any facts, NOT_TAKEN, .not_taken
    if_any OP_DATA, OP_DATA_BRN_TAKEN, judge_target
    ret
.not_taken:
    expect_clear OP_DATA, OP_DATA_BRN_TAKEN, RULE_DIRECTION, "OpBrnTaken 0 for this branch"
    ret
.taken:
    expect_set OP_DATA, OP_DATA_BRN_TAKEN, RULE_DIRECTION, "OpBrnTaken 1 for this branch"
    jmp judge_target

judge_fusion:
    if_none [caps], CAP_OP_BRN_FUSE, .done
    if_any [fused], 1, .fused
    if_is insn, e, insns, .alone
    if_any [insn - row_size + row.facts], MAY_FUSE, .done
.alone:
    expect_clear OP_DATA, OP_DATA_BRN_FUSE, RULE_FUSED, "BrnFuse 0 for a branch that cannot fuse"
.done:
    ret
.fused:
    expect_set OP_DATA, OP_DATA_BRN_FUSE, RULE_FUSED, "BrnFuse 1 for a fused pair"
    ret

judge_target:
    if_none [caps], CAP_BRN_TRGT, .done
    if_any [traits], ERRATUM_717, .done
    mov rax, BR_TARGET
    test rax, rax
    expect nz, RULE_ADDRESS_VALID, "a BR_TARGET for most taken branches"
    if_is rax, e, 0, .done
    if_is [insn + row.target], e, NONE, .unknown
    cmp rax, [insn + row.target]
    expect e, RULE_TARGET, "BR_TARGET at this branch's target"
    ret
.unknown:
    count_judged RULE_TARGET
    if_in_harness rax, .done
    call find_insn
    test rax, rax
    expect nz, RULE_TARGET, "BR_TARGET at an instruction of the program or in the harness"
.done:
    ret

; The microcode that enters an SMI carries the RIP of the instruction that it interrupts, and not every part flags it.
; Such a record is not held against that instruction. It is counted instead, where it should be rare.
judge_microcode:
    call is_of_other_code
    test eax, eax
    jz .own
    call forget_judgement
    mov byte [main_op], 0
    jmp .weigh
.own:
    if_none OP_DATA, OP_DATA_MICROCODE, .weigh
    test_bits facts, ONE_OP
    setnz al
.weigh: ; EAX says whether the record does not fit its instruction
%if !FETCH_PERIOD && (COUNTS_OPS || OP_PERIOD >= HANDLER_TAIL_CYCLES)
  %if OP_PERIOD < HANDLER_TAIL_CYCLES
    if_any [traits], ERRATUM_1215, .done ; after an extra NMI, each one may come a whole period late
  %endif
    if_is [filters], ne, 0, .done
    if_any facts, MICROCODED | AFTER_MICROCODE, .done
    if_any rax, STORES_TO_CODE, .done
    get_field rcx, OP_DATA, OP_DATA_MICROCODE
    expect_clear rax, rcx, RULE_MICROCODE, "few records of microcode between two instructions"
    %if OP_PERIOD <= SHORT_PERIOD_MAX
        xor ecx, 1
        expect_clear rax, rcx, RULE_INTERRUPTED, "few records that have nothing of their instruction"
    %endif
%endif
.done:
    ret

; Returns 1 in EAX if the record as a whole is another op's, and 0 if it is right or has a wrong field.
is_of_other_code:
    if_is [wrong], e, 0, .no
    if_none facts, LOCKED, .by_its_flag ; a locked access has microcode of its own, and is known by its address
    if_none [judged], 1 << RULE_LINEAR, .by_its_flag
    if_none [wrong], 1 << RULE_LINEAR, .no
.by_its_flag:
    if_any OP_DATA, OP_DATA_MICROCODE, .yes
    if_none [wrong], RULES_OF_ANOTHER_OP, .no
    if_any OP_DATA, OP_DATA_BRN_RET, .no
    if_any op_data3, LINEAR_ACCESS_BITS, .accesses

    ; It shows nothing. Unless it has this branch's target, newly written, it is another op.
    if_none facts, BRANCHES, .yes
    if_is [last_rip], e, 0, .yes
    if_any [traits], ERRATUM_1215, .yes ; the target may be left over from a record that never got Val
    if_is BR_TARGET, e, [last_target], .yes
    if_is [insn + row.target], e, NONE, .yes
    if_is BR_TARGET, ne, [insn + row.target], .yes
.no:
    xor eax, eax
    ret

    ; It is another op if it went to memory that is mapped to itself, such as SMRAM.
.accesses:
    if_no_linear .no
    mov rax, DC_LINAD
    if_is rax, e, 0, .no
    if_is rax, ae, WINDOW_FLOOR, .no
    if_is memory, e, 0, .not_physical
    sub rax, [memory + mapping.physical]
    if_is rax, b, [memory + mapping.bytes], .no
.not_physical:
    if_none op_data3, OP_DATA3_PHY_ADDR_VALID, .yes
    if_is DC_PHYSAD, e, 0, .yes
    mov rax, DC_LINAD
    xor rax, DC_PHYSAD
    if_any rax, [physical_bits], .no
.yes:
    mov eax, 1
    ret

section .bss
fused:         resq 1 ; the record is of its instruction and the branch after it
seen_in_data2: resq 1
last_rip:      resq 1 ; of the op record before
last_target:   resq 1
