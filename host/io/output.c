#include "host/io/output.h"

#include "host/io/status.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER_BYTES (256 * KIB)
#define DRAFT_SUFFIX ".XXXXXX"

static char draft_path[PATH_MAX + sizeof DRAFT_SUFFIX];

static void remove_draft_and_die(int signal_number)
{
    unlink(draft_path);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void remove_draft_on_signals(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        if (signal(fatal[i], remove_draft_and_die) == SIG_IGN) {
            signal(fatal[i], SIG_IGN);
        }
    }
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

/* The draft stands beside the file that a symbolic link leads to, and takes over its permissions. */
static FILE *open_draft(struct output *output, const char *path, const struct stat *existing)
{
    if (!existing) {
        snprintf(output->final_path, sizeof output->final_path, "%s", path);
    } else if (access(path, W_OK) != 0 || !realpath(path, output->final_path)) {
        return NULL;
    }
    snprintf(draft_path, sizeof draft_path, "%s" DRAFT_SUFFIX, output->final_path);
    int descriptor = mkstemp(draft_path);
    if (descriptor < 0) {
        return NULL;
    }
    remove_draft_on_signals();
    fchmod(descriptor, existing ? existing->st_mode & ACCESSPERMS : new_file_mode());
    return fdopen(descriptor, "wb");
}

bool output_is_standard(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool output_open(struct output *output, const char *path)
{
    static char buffer[BUFFER_BYTES];
    bool standard = output_is_standard(path);
    struct stat target;
    bool exists = stat(path, &target) == 0;
    *output = (struct output){.name = standard ? "standard output" : path};
    if (standard) {
        output->file = stdout;
    } else if (exists && !S_ISREG(target.st_mode)) {
        output->file = fopen(path, "wb");
    } else {
        output->file = open_draft(output, path, exists ? &target : NULL);
    }
    if (!output->file) {
        return complain("%s: cannot write: %s", path, strerror(errno));
    }
    setvbuf(output->file, buffer, isatty(fileno(output->file)) ? _IOLBF : _IOFBF, sizeof buffer);
    return true;
}

bool output_close(struct output *output, bool keep)
{
    bool written = fflush(output->file) == 0 && !ferror(output->file);
    if (output->file != stdout && fclose(output->file) != 0) {
        written = false;
    }
    bool is_draft = *output->final_path;
    if (is_draft && written && keep) {
        written = rename(draft_path, output->final_path) == 0;
    }
    if (!written) {
        complain("%s: cannot write: %s", output->name, strerror(errno));
    }
    if (is_draft && !(written && keep)) {
        unlink(draft_path);
    }
    return written;
}
