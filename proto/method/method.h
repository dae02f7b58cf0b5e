/*
 * The methods, as pure functions of an inventory: the daemon and `gpuinfo-cli --from` run the same
 * code. Each sets *result to a new JSON object and returns 0, or fails with a negative errno. A
 * result may share its parts with the inventory, so only its own members may be changed.
 */
#pragma once

#include "proto/model/inventory.h"

/* What only the daemon has: the readings of the physical GPUs. */
struct live {
	/* An object of status_fields, or NULL, for the physical GPU of @gpu. Borrowed. */
	const json_t *(*readings)(const struct live *live, const struct gpu *gpu);
	const json_t *problems;
	int64_t age_ms; /* of the oldest readings */
	void *data;
};

struct call {
	const struct inventory *inventory;
	const json_t *params;	 /* or NULL */
	const struct live *live; /* NULL for a saved inventory */
};

typedef int method_fn(const struct call *call, json_t **result, struct error *err);

struct method {
	const char *name;
	const char *params; /* their names, separated by spaces */
	method_fn *run;
	bool reads_sensors;
};

/* Ends with an empty row. */
extern const struct method methods[];

const struct method *method_find(const char *name);

/* Checks the names of the params, then runs @method. */
int method_run(const struct method *method, const struct call *call, json_t **result,
	       struct error *err);

method_fn method_query, method_topology, method_arch, method_match, method_pick, method_status,
	method_health;
