/* Pairs the runtime's GPU agents with the GPUs that sysfs shows. */
#pragma once

#include "daemon/inventory/scan.h"

/*
 * Returns a record for each GPU of either side, with "usable" and, where the runtime itself left
 * it out, "unusable_reason". @runtime is the inventory's member.
 */
json_t *join_gpus(const struct scan *scan, const json_t *agents, const json_t *runtime);
