/* Runs gpuinfod --probe, one at a time and within a deadline. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>
#include <uv.h>

struct probe_run;

struct prober {
	uv_loop_t *loop;
	uint64_t timeout_ms;
	/* Gets one of the two, and its reference. After a timeout the child may still be there. */
	void (*on_result)(struct prober *prober, json_t *inventory, json_t *failure);
	void *data;

	char executable[PATH_MAX];
	struct probe_run *run; /* until the child has been reaped */
};

/* Call it once the first four members are set. */
int prober_init(struct prober *prober);

/* Starts a child, which must be the only one. The result may come before this returns. */
void prober_start(struct prober *prober);

/* Kills the child, if any, without a result. */
void prober_close(struct prober *prober);
