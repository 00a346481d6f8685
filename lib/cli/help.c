#include "lib/cli/help.h"

#include "lib/cli/command.h"
#include "lib/version.h"

void help_print(const struct out *out)
{
    out_printf(out,
               "ibsprobe %s validates AMD Instruction Based Sampling, with no OS.\n"
               "usage: ibsprobe.efi [COMMAND] [OPTIONS], or one such line each in ibsprobe.cfg\n"
               "  (none)  info, a record of streaming stores, then check\n"
               "  info    CPU, firmware, topology, APIC routing, capabilities and errata\n"
               "  record  [OPTIONS] [WORKLOAD [KEY=VALUE...]]  sample a workload (stream)\n"
               "      -e EVENT   ibs_op/strmst=1,cnt_ctl=1/, ibs_fetch//, or both (ibs_op//)\n"
               "      -c PERIOD  (op %u, fetch %u)      -n SAMPLES  per CPU (%u)\n"
               "      -o FILE    save a perf.data; --force replaces a file that exists\n"
               "      -D print all records   --raw as checksummed lines   --poll use no NMI\n"
               "  check   known-answer checks; IDS are ids or groups, joined with commas\n"
               "      --only IDS  --skip IDS  --waive IDS  --repeat N  --strict (warnings fail)\n"
               "  bench   what sampling costs on this CPU\n"
               "  list    checks, workloads and event terms\n"
               "  -C CPUS         0,2,8-15 or all (-a), for info, record, check and bench\n"
               "  --seed N        seeds the random choices (1)\n"
               "  --trace         print every MSR and APIC write\n"
               "  --require CAPS  FAIL unless the CPU has them, as in strmst,ldlat\n"
               "  --then wait|return|reboot|poweroff  (return from a shell, otherwise wait)\n"
               "Verdicts: PASS, FAIL, UNSUPPORTED, ERROR. Logs are saved in \\results.\n",
               IBSPROBE_VERSION, OP_PERIOD_DEFAULT, FETCH_PERIOD_DEFAULT, SAMPLES_DEFAULT);
}
