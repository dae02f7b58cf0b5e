/*
 * The hosts to answer for, read before any binary. Hosts that would get the same answer for
 * every binary share a model, and only a model keeps its inventory.
 */
#pragma once

#include "client/common/cli.h"
#include "proto/rocm/view.h"

struct model {
	struct inventory *inventory;
	struct view view;
	char *error; /* why its GPUs are not known, or NULL */
};

struct fleet_host {
	char *hostname;
	size_t model;
};

struct fleet {
	json_t *params;
	struct buffer models; /* of struct model */
	struct buffer hosts;  /* of struct fleet_host */
};

/* Asks the daemon, or reads --from. Returns an exit code; fleet_free() follows in any case. */
int fleet_load(struct fleet *fleet, struct cli *cli);
void fleet_free(struct fleet *fleet);
