# Takes the IBS lines out of `perf report -D`, and with older=1 brings those of perf 6.1 to 7.1 up to today's form.
# Each rule is one named difference. Set caps to CPUID Fn8000_001B EAX, in decimal. The counts go to standard error.
function has_cap(bit) { return int(caps / 2 ^ bit) % 2 }
function rename(older, newer, at) {
    at = index($0, "=" older)
    if (at) { $0 = substr($0, 1, at) newer; mapped["data-source-names"]++ }
}

BEGIN { BRANCH_TARGET = 5; FETCH_EXTENDED = 9; ZEN4 = 11 }

!/^(ibs_[a-z0-9_]+|Ibs[A-Za-z]+|ic_ibs_ext_ctl):\t/ { next }

# Every perf reads these two past the end of a payload that lacks them.
/^IbsBrTarget:/ && !has_cap(BRANCH_TARGET) { mapped["absent-branch-target"]++; next }
/^ic_ibs_ext_ctl:/ && !has_cap(FETCH_EXTENDED) { mapped["absent-extended-control"]++; next }

!older { print; next }

# perf 6.1 had other words for these.
/^ibs_op_data2:/ && has_cap(ZEN4) {
    rename("A peer cache in a near CCX", "Another CCX cache in the same NUMA node")
    rename("Data returned from DRAM", "DRAM")
    rename("A peer cache in a far CCX", "Another CCX cache in a different NUMA node")
    rename("DRAM address map with \"long latency\" bit set", "Long-latency DIMM")
    rename("Data returned from MMIO/Config/PCI/APIC", "MMIO/Config/PCI/APIC")
    rename("Extension Memory (S-Link, GenZ, etc)", "Extension Memory")
    rename("Peer Agent Memory", "Coherent Memory of a different processor type")
}

# From Zen 4, TlbRefillLat needs DcPhyAddrValid.
/^ibs_op_data3:/ {
    linear_valid = /DcLinAddrValid 1/
    if (has_cap(ZEN4) && /DcPhyAddrValid 0/) mapped["tlb-refill-validity"] += sub(/ TlbRefillLat +[0-9]+$/, "")
}

# A physical address of 0 is left out, and from Zen 4 one without DcLinAddrValid.
/^IbsDCPhysAd:\t0+$/ { mapped["zero-physical-address"]++; next }
/^IbsDCPhysAd:/ && has_cap(ZEN4) && !linear_valid { mapped["physical-address-validity"]++; next }

{ print }

END { for (name in mapped) print name, mapped[name] > "/dev/stderr" }
