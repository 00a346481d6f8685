# Reads the TAP of one test. Prints a line for it, with its failures, and writes "PASSED FAILED" to the file `counts`.
# A test that crashed, stopped short of its plan or checked nothing has failed, whatever its lines say.

/^1\.\.[0-9]+/ { planned += substr($1, 4); next }
/^ok /         { passed++; showing = 0; next }
/^not ok /     { failed++; showing = 1 }
showing || !/^#/ { detail = detail "    " $0 "\n" }

END {
    if (planned == 0 || planned != passed + failed || (status != 0 && failed == 0)) {
        detail = detail sprintf("    %d results of %d planned, exit status %d\n", passed + failed, planned, status)
        failed++
    }
    printf "%-4s %-44s %4d of %-4d %4d s\n%s", failed ? "FAIL" : "ok", test, passed, passed + failed, seconds,
        failed ? detail : ""
    print passed + 0, failed + 0 > counts
}
