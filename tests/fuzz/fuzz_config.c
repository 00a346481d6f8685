/* ibsprobe.cfg, in any encoding. */
#include "tests/fuzz/script_rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct script script;
    struct outcome outcome = {0};
    bool valid = script_read_text(script_cleared(&script), charset_detect(data, size), "ibsprobe.cfg", &outcome);
    assert_script_rules(&script, valid, &outcome);
    return 0;
}
