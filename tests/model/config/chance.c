#include "lib/base/random.h"
#include "tests/model/config/config.h"

uint64_t random_bits(void)
{
    return random_next(&config.random_state);
}

uint64_t between(uint64_t least, uint64_t most)
{
    return least + random_below(&config.random_state, most - least + 1);
}

bool one_in(uint64_t odds)
{
    return between(1, odds) == 1;
}
