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
    return odds && between(1, odds) == 1;
}

bool percent_of_times(uint64_t percent)
{
    return percent && between(1, PERCENT) <= percent;
}

bool holds_at(uint64_t address, uint64_t percent)
{
    return random_below(&address, PERCENT) < percent;
}
