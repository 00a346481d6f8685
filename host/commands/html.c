#include "host/html/html.h"
#include "host/commands/commands.h"

bool html_run(const struct options *options, FILE *file, enum exit_status *status)
{
    bool any_read;
    *status = files_read_logs(&options->files, &any_read);
    if (any_read) {
        html_page(file, &options->files);
    }
    return any_read;
}
