/* Runs gpuinfod --probe, one at a time and within a deadline. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <uv.h>

struct prober;

/* Gets the probe's inventory or else the problem that it ended with, and owns that. */
typedef void prober_result_fn(void *data, json_t *inventory, json_t *failure);

/* Fails only if the daemon's own program cannot be found. */
int prober_new(uv_loop_t *loop, uint64_t timeout_ms, prober_result_fn *on_result, void *data,
	       struct prober **out);

/* Kills the child, if there is one, without a result, and frees the prober. */
void prober_close(struct prober *prober);

/* Starts a child, which must be the only one. The result may come before this returns. */
void prober_start(struct prober *prober);

/* A child that is stuck in the kernel is still there after its timeout has been reported. */
bool prober_has_child(const struct prober *prober);
