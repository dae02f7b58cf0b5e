/* Why a GPU's clocks are held down, from its gpu_metrics. */
#pragma once

#include "daemon/monitor/gpu-metrics.h"

#include <jansson.h>

/* What is remembered of a GPU's earlier tables. They must all be of one revision. */
struct throttle;

struct throttle *throttle_new(void);
void throttle_free(struct throttle *throttle); /* accepts NULL */

/* Takes the GPU's next table. Returns the reading "throttle", or NULL if the table cannot say. */
json_t *throttle_update(struct throttle *throttle, const struct gpu_metrics *table);
