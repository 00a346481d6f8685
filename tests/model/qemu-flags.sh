# shellcheck shell=bash disable=SC2034
# What the model needs of QEMU, beside `-machine q35 -kernel model.efi -append OPTIONS`. Source this file.
# CMPXCHG16B is off because QEMU 7.2 can leave an earlier operand in RFLAGS after it, which Linux does not survive.
MODEL_QEMU_FLAGS=(
    -accel tcg
    -cpu 'max,vendor=AuthenticAMD,family=25,model=1,stepping=1,cx16=off' # AMD-V, with nested paging
    -icount 'shift=6,sleep=off' # every instruction takes 64 ns
    -global hpet.msi=on         # the model's alarm clock
    # With all CPUs halted, QEMU 11's main loop can sleep instead of moving the clock on to the next timer. It polls an
    # unused terminal once a second, and that wakes it.
    -debugcon pty
)
