/* Keeps the node's survey up to date, from the scanner's scans and the probes' answers. */
#pragma once

#include "daemon/inventory/survey.h"

#include <uv.h>

struct node;

struct node_settings {
	uint64_t probe_timeout_ms, settle_ms, period_ms;
	bool is_private; /* the daemon has the rights and the devices of its one client */
	bool no_runtime; /* the GPUs are described as on a node that has none */
};

/* There is a new survey. The first comes when the first probe has ended. */
typedef void node_change_fn(void *data, const struct survey *survey);

/* A survey lasts until the next. Fails only if the daemon's own program cannot be found. */
int node_new(uv_loop_t *loop, const struct node_settings *settings, node_change_fn *on_change,
	     void *data, struct node **out);
void node_close(struct node *node);

/* Reads sysfs again, and then probes at once. */
void node_reload(struct node *node);

/* Adds "instance" and the counts of probes to a result of the method stats. */
void node_add_stats(const struct node *node, json_t *stats);
