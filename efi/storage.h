/* The boot volume behind lib/base/storage.h. */
#pragma once

#include "lib/base/storage.h"

extern const struct storage boot_storage;
