/* The settings that AMD's acceptance guide checks on a host with Instinct GPUs. */
#pragma once

#include "proto/model/inventory.h"

/* A new array with a sentence for each setting that is not as advised. NULL without an Instinct. */
json_t *host_settings_advise(const struct inventory *inventory);
