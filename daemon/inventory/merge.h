/* The inventory: the union of what sysfs shows now and what the runtime once said. */
#pragma once

#include "daemon/inventory/scan.h"

struct knowledge {
	/* The last inventory, or the last probe's, from which the runtime's facts carry over. */
	const json_t *earlier;
	/* The problem that the last probe ended with, or NULL if it succeeded. */
	const json_t *failure;
	/* See merge_list_tried(). NULL before the first probe has ended. */
	const json_t *tried;
};

/* The GPUs that a probe started now would be asked about, with their device access. */
json_t *merge_list_tried(const struct scan *scan);

/* Adds to a scanned @gpu what only the runtime knows, or knows better. */
void merge_add_runtime_facts(json_t *gpu, const json_t *known);

/* A random name for this process, as a JSON string. */
json_t *merge_new_instance(void);

/* Makes an inventory of generation 1. */
json_t *merge_inventory(const struct scan *scan, const struct knowledge *knowledge,
			json_t *instance);
