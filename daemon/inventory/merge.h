/* The inventory: the union of what sysfs shows now and what the runtime once said. */
#pragma once

#include "daemon/inventory/scan.h"

/* What the probes so far have found. */
struct probe_results {
	json_t *report;	 /* the inventory of the last one that succeeded, or NULL */
	bool outdated;	 /* that one asked a runtime that has since been replaced */
	json_t *failure; /* the problem that the last one ended with, or NULL */
	json_t *tried;	 /* see merge_list_tried(); NULL until the first has ended */
};

/* The GPUs that a probe started now would be asked about, with their device access. */
json_t *merge_list_tried(const struct scan *scan);

/* Whether a probe started now would meet only such GPUs, with the same access. */
bool merge_all_were_tried(const struct scan *scan, const json_t *tried);

/* Drops the GPUs that @scan lacks, so that one that comes back is probed again. */
void merge_forget_absent(struct probe_results *results, const struct scan *scan);

/* Adds to a scanned @gpu what only the runtime knows, or knows better. */
void merge_add_runtime_facts(json_t *gpu, const json_t *known);

/* A random name for this process, as a JSON string. */
json_t *merge_new_instance(void);

/* Makes an inventory of generation 1. */
json_t *merge_inventory(const struct scan *scan, const struct probe_results *results,
			json_t *instance);
