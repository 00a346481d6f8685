#include "lib/cli/help.h"

#include "lib/cli/command.h"
#include "lib/version.h"

void help_print(const struct out *out)
{
    out_printf(out,
               "ibsprobe %s validates AMD Instruction Based Sampling, with no OS.\n"
               "usage: ibsprobe.efi [COMMAND] [OPTIONS], or one such line each in ibsprobe.cfg\n"
               "(none)    info, a record of streaming stores, then check\n"
               "info      CPU, firmware, topology, APIC routing, capabilities and errata\n"
               "record    [WORKLOAD [KEY=VALUE...]]  -e ibs_op/strmst=1/ or ibs_fetch//\n"
               "          -c PERIOD (op %u, fetch %u)  -n SAMPLES (%u)  --load CPUS\n"
               "          -o FILE [--force]  -D (print all)  --raw (checksummed)  --poll\n"
               "check     known answers: --only IDS  --skip IDS  --waive IDS  --repeat N\n"
               "          --strict (warnings fail)  --no-skips (skipped checks fail)\n"
               "exercise  random programs: -n PROGRAMS  --from N  --replay FILE\n"
               "          it and check also take --for 90s|15m|8h and --stop-on-fail\n"
               "bench     what sampling costs      msr  ADDRESS[=VALUE]... reads and writes\n"
               "list      checks, workloads and event terms\n"
               "-C CPUS   0,2,8-15 or all (-a)     --one-at-a-time  never wake them together\n"
               "--seed N|random   --label TEXT     --msr ADDRESS=VALUE  set for one command\n"
               "--require CAPS  FAIL without them  --trace  print every MSR and APIC write\n"
               "--then wait|return|reboot|poweroff  (return from a shell, otherwise wait)\n"
               "Verdicts: PASS, FAIL, UNSUPPORTED, ERROR. Logs are saved in \\results.\n",
               IBSPROBE_VERSION, OP_PERIOD_DEFAULT, FETCH_PERIOD_DEFAULT, SAMPLES_DEFAULT);
}
