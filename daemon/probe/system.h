/* The runtime itself: its system attributes, its release, and what it can load. */
#pragma once

#include "daemon/probe/hsa.h"

#include <jansson.h>

/* The inventory's "runtime". @agents are its GPUs, and @scanned those that sysfs shows. */
json_t *system_read(struct hsa *hsa, const json_t *agents, const json_t *scanned);
