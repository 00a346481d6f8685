# Reads the TAP of one test. Prints a line for it, with its failures, and writes "PASSED FAILED SKIPPED" to the file
# `counts`. A test that crashed, stopped short of its plan or checked nothing has failed, whatever its lines say.

/^1\.\.[0-9]+/             { planned += substr($1, 4); next }
/^(not )?ok [0-9]+ # SKIP/ { skipped++; showing = 0; next } # cmocka writes a skip as `not ok`
/^ok .* # SKIP /           { skipped++; showing = 0; reasons = reasons "    " $0 "\n"; next }
/^ok /                     { passed++; showing = 0; next }
/^not ok /                 { failed++; showing = 1 }
showing || !/^#/           { detail = detail "    " $0 "\n" }

END {
    results = passed + failed + skipped
    if (planned == 0 || planned != results || (status != 0 && failed == 0)) {
        detail = detail sprintf("    %d results of %d planned, exit status %d\n", results, planned, status)
        failed++
    }
    printf "%-4s %-44s %4d of %-4d %4d s%s\n%s", failed ? "FAIL" : "ok", test, passed, passed + failed, seconds,
        skipped ? ", " skipped " skipped" : "", (failed ? detail : "") reasons
    print passed + 0, failed + 0, skipped + 0 > counts
}
