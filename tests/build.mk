# The tests. docs/testing.md describes each kind.

include tests/unit/build.mk tests/fuzz/build.mk
include $(wildcard tests/model/build.mk tests/linux/build.mk tests/check/build.mk tests/soak/build.mk tests/bench/*.mk)
