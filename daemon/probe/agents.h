/* The runtime's agents, with their ISAs and memory pools. */
#pragma once

#include "daemon/probe/hsa.h"

#include <jansson.h>

/* Sets @report's "gpus", "cpus" and "other_agents". Returns 0 or -EIO. */
int agents_read(struct hsa *hsa, json_t *report, struct error *err);
