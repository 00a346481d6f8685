#include "lib/check/finding.h"

static void PRINTF_LIKE(4, 0)
    worsen(struct finding *finding, enum status status, const char *expected, const char *format, va_list arguments)
{
    if (status > finding->status || (status == STATUS_SKIP && finding->status == STATUS_PASS)) {
        finding->status = status;
        finding->kernel = NULL;
        text_format(finding->expected, sizeof finding->expected, "%s", expected);
        text_vformat(finding->observed, sizeof finding->observed, format, arguments);
    }
}

bool finding_broken(struct finding *finding, const char *expected, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    worsen(finding, finding->kind == KIND_RULE ? STATUS_FAIL : STATUS_WARN, expected, format, arguments);
    va_end(arguments);
    return false;
}

bool finding_failed(struct finding *finding, const char *expected, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    worsen(finding, STATUS_FAIL, expected, format, arguments);
    va_end(arguments);
    return false;
}

bool finding_skipped(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    worsen(finding, STATUS_SKIP, "", format, arguments);
    va_end(arguments);
    return false;
}

bool finding_take_outcome(struct finding *finding, const struct outcome *outcome)
{
    switch (outcome->verdict) {
    case VERDICT_PASS:
        return true;
    case VERDICT_UNSUPPORTED:
        return finding_skipped(finding, "%s", outcome->cause);
    case VERDICT_FAIL:
        finding->from_driver |= finding->status != STATUS_FAIL;
        return finding_failed(finding, "the CPU answers, and its unit starts and stops", "%s", outcome->cause);
    default:
        if (finding->status < STATUS_ERROR) {
            *finding = (struct finding){.kind = finding->kind, .status = STATUS_ERROR};
            text_format(finding->observed, sizeof finding->observed, "%s", outcome->cause);
        }
        return false;
    }
}

void finding_show(struct finding *finding, const struct evidence *evidence, const struct sample *sample)
{
    if (!finding->kernel) {
        finding->kernel = evidence->job.kernel;
        finding->ibs = evidence->ibs;
        finding->unit = evidence->event.unit;
        finding->sample = *sample;
    }
}

void finding_figure(struct finding *finding, const char *format, ...)
{
    char figure[FIGURES_SIZE];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(figure, sizeof figure, format, arguments);
    va_end(arguments);
    text_append(finding->figures, sizeof finding->figures, "%s%s", *finding->figures ? " " : "", figure);
}
