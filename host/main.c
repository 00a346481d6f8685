/* ibsreport: reads the probe's logs and captures on Linux. docs/ibsreport.md is its manual. */
#include "host/io/output.h"
#include "host/options.h"

#include <locale.h>

int main(int argc, char **argv)
{
    /* All output is UTF-8, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");

    struct options options;
    struct output output;
    if (!options_parse(&options, argc, argv)) {
        return STATUS_UNREADABLE;
    }
    if (!options.subcommand) {
        return STATUS_PASS;
    }
    if (!output_open(&output, options.output, options.inputs, options.input_count)) {
        return STATUS_UNREADABLE;
    }
    enum status status = STATUS_PASS;
    bool whole = options.subcommand->run(&options, output.file, &status);
    return output_close(&output, whole) && whole ? (int)status : STATUS_UNREADABLE;
}
