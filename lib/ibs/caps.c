#include "lib/ibs/caps.h"

#include "lib/base/out.h"

const struct cap_name cap_names[] = {
    {CAP_AVAIL, "avail"},
    {CAP_FETCH_SAM, "fetchsam"},
    {CAP_OP_SAM, "opsam"},
    {CAP_RDWR_OP_CNT, "rdwropcnt"},
    {CAP_OP_CNT, "opcnt"},
    {CAP_BRN_TRGT, "brntrgt"},
    {CAP_OP_CNT_EXT, "opcntext"},
    {CAP_RIP_INVALID_CHK, "ripinvalidchk"},
    {CAP_OP_BRN_FUSE, "opbrnfuse"},
    {CAP_FETCH_CTL_EXTD, "fetchctlextd"},
    {CAP_OP_DATA4, "opdata4"},
    {CAP_ZEN4, "zen4_ibs_extensions"},
    {CAP_LDLAT, "ldlat"},
    {CAP_DIS, "dis"},
    {CAP_FETCHLAT, "fetchlat"},
    {CAP_BIT63_FILTER, "bit63_filter"},
    {CAP_STRMST, "strmst"},
    {CAP_STRMST, "rmtsocket"},
    {CAP_BUFFER, "buffer"},
    {CAP_MEM_PROFILER, "mem_profiler"},
    {CAP_DTLB_PGSIZE, "dtlb_pgsize"},
};
const size_t cap_name_count = COUNT_OF(cap_names);

const char *cap_name(uint32_t caps)
{
    size_t i = 0;
    while (i + 1 < cap_name_count && !(cap_names[i].cap & caps)) {
        i++;
    }
    return cap_names[i].name;
}

const char *caps_format(uint32_t caps, char text[CAPS_TEXT_SIZE])
{
    text_format(text, CAPS_TEXT_SIZE, "%s", caps ? "" : "none");
    for (size_t i = 0; i < cap_name_count; i++) {
        if (caps & cap_names[i].cap) {
            text_append(text, CAPS_TEXT_SIZE, "%s%s", *text ? " " : "", cap_names[i].name);
        }
    }
    for (uint32_t unknown = caps & ~CAPS_KNOWN; unknown; unknown &= unknown - 1) {
        text_append(text, CAPS_TEXT_SIZE, "%sbit%d", *text ? " " : "", __builtin_ctz(unknown));
    }
    return text;
}
