# Finds the deepest chain of calls in the graph of read.awk. A call through a pointer may reach any kernel, and any
# function of that type whose address is taken. It fails rather than guess: on recursion, or on a frame of unknown size.

function give_up(reason) {
    print "stack: " reason
    exit 1
}

function link_pointers(    f, target) {
    for (f in indirect) if (!(f in typed)) give_up("cannot tell the type of a call through a pointer in " f)
    for (f in called) {
        target = substr(f, index(f, SUBSEP) + 1)
        if (target ~ /^\*/) frame[target] = 0
    }
    for (f in taken) if (f in type) add_call("*" type[f], f)
    frame[KERNEL] = 0
}

# A pointer call that leads back into the chain is taken to be a coincidence of types, and is not followed. `cuts`
# counts those, because a depth that was found with one holds only for this chain and cannot be remembered.
function depth(f, through_pointer,    callees, count, i, best, below, chain, cuts_before) {
    if (f in known) { found = path[f]; return known[f] }
    if (f in open) {
        if (through_pointer <= open[f]) give_up(f " is recursive")
        cuts++
        found = ""
        return 0
    }
    if (!(f in frame)) give_up("the frame of " f " is unknown")
    if (f ~ /^\*/) through_pointer++; else open[f] = through_pointer
    cuts_before = cuts
    count = split(calls[f], callees, " ")
    if (f ~ /^\*/) callees[++count] = KERNEL
    for (i = 1; i <= count; i++) {
        below = depth(callees[i], through_pointer)
        if (below > best) { best = below; chain = found }
    }
    delete open[f]
    found = frame[f] ? sprintf("  %6d  %s\n%s", frame[f], f, chain) : chain
    if (cuts == cuts_before) { known[f] = best + frame[f]; path[f] = found }
    return best + frame[f]
}

function report(title, entry, pushed_by_cpu,    bytes) {
    bytes = depth(entry, 0) + pushed_by_cpu
    printf "%s: %d bytes\n%s", title, bytes, found
    return bytes
}

END {
    INTERRUPT_BYTES = 7 * WORD_BYTES # alignment, the five words that IRET pops, and an error code
    add_call("unwindable_call", "*void,pointer") # the one call through a pointer that nasm makes
    link_pointers()
    total = report("a visit", "visit_run", 0)
    total += report("an NMI on top of it", "nmi_entry", INTERRUPT_BYTES)
    total += report("an exception on top of both", "exception_stubs", INTERRUPT_BYTES)
    printf "deepest stack on an AP: %d of %d bytes\n", total, limit
    exit total > limit
}
