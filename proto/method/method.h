/*
 * The methods, as pure functions of an inventory: the daemon and `gpuinfo-cli --from` run the same
 * code. Each sets *result to a new JSON object and returns 0, or fails with a negative errno. A
 * result may share its parts with the inventory, so only its own members may be changed.
 */
#pragma once

#include "proto/model/inventory.h"

#include <sys/socket.h>

/* What only the daemon has: the readings of the physical GPUs, and who uses them. */
struct live {
	/* An object of status_fields, or NULL, for the physical GPU of @gpu. Borrowed. */
	const json_t *(*readings)(const struct live *live, const struct gpu *gpu);
	int64_t age_ms; /* of the oldest readings */
	void *data;
	const json_t *processes; /* as the processes method lists them; NULL if unknown */
};

/* Returns -ENODATA, with the reason, if @live is NULL. */
int live_require(const struct live *live, struct error *err);

struct call {
	const struct inventory *inventory;
	const json_t *params;	  /* or NULL */
	const struct live *live;  /* NULL for a saved inventory; has only what the call needs */
	const struct ucred *peer; /* who asks; NULL if the call did not come over the socket */
};

typedef int method_fn(const struct call *call, json_t **result, struct error *err);

/* What has to be fresh in a call's struct live. */
enum {
	NEEDS_READINGS = 1 << 0,
	NEEDS_PROCESSES = 1 << 1,
};

struct method {
	const char *name;
	const char *params; /* their names, separated by spaces */
	method_fn *run;
	unsigned int (*needs)(const json_t *params); /* NULL if the inventory is enough */
};

/* Ends with an empty row. */
extern const struct method methods[];

const struct method *method_find(const char *name);

/* The NEEDS_ bits of a call with @params, which need not be valid. */
unsigned int method_needs(const struct method *method, const json_t *params);

/* Checks the names of the params, then runs @method. */
int method_run(const struct method *method, const struct call *call, json_t **result,
	       struct error *err);

method_fn method_query, method_topology, method_arch, method_match, method_pick, method_status,
	method_health;

unsigned int method_pick_needs(const json_t *params);
