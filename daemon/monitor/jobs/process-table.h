/* The processes on the GPUs, and what is remembered of each between scans. Scans can block. */
#pragma once

#include <jansson.h>

struct process_table;

enum scan_depth {
	/*
	 * For the sampler: new and ended processes, queues and memory. Another owner or job, and
	 * memory on one more GPU without a queue there, show within FULL_READ_PERIODS of these.
	 */
	SCAN_QUICK,
	SCAN_FULL, /* for a request: everything, and occupancy too */
};

#define FULL_READ_PERIODS 12

struct process_table *process_table_new(void);
void process_table_free(struct process_table *table);

/*
 * Sets *processes to a new array as the processes method lists them, which shares no value with
 * anything. @gpus has {gpu_id, index, pci_address} for each GPU. Returns 0 or a negative errno.
 */
int process_table_scan(struct process_table *table, enum scan_depth depth, const json_t *gpus,
		       json_t **processes);
