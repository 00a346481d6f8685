/* What shim reads to decide whether an image has been revoked. Raise the generation with any security fix. */
#include "lib/version.h"

#define SBAT_GENERATION "1"

/* component, generation, vendor, package, version, address; the first row names the format itself. */
#define SBAT_TEXT                                                                                                      \
    "sbat,1,SBAT Version,sbat,1,https://github.com/rhboot/shim/blob/main/SBAT.md\n"                                    \
    "ibsprobe," SBAT_GENERATION ",ibsprobe,ibsprobe," IBSPROBE_VERSION ",none\n"

__attribute__((section(".sbat"), used)) static const char sbat[] = SBAT_TEXT;
