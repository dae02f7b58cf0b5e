/* What one process has on the GPUs, from its folder in KFD's part of sysfs. This can block. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define KFD_PROCESSES "/sys/class/kfd/kfd/proc"

struct gpu_use {
	unsigned int gpu_id;  /* KFD's, so each partition has its own */
	int64_t vram_bytes;   /* -1 if the driver's count makes no sense */
	int64_t cu_occupancy; /* -1 if unknown */
};

/* A zeroed struct uses no GPU. */
struct process_usage {
	struct gpu_use *gpus;
	size_t count;
	struct known_queue *queues; /* from the last read, since a queue keeps its GPU */
	size_t queue_count, queues_known;
	nlink_t queue_links; /* of the folder of its queues, which has one for each */
	bool has_contexts;   /* which have folders of their own */
};

/*
 * Finds the GPUs on which the process has memory or a queue. KFD has files for all the others too.
 * A process that is gone uses none. Returns 0 or a negative errno.
 */
int usage_read(struct process_usage *usage, DIR *folder);

/* Asks the hardware, at some cost to the GPU. Only gfx9 GPUs answer. */
void usage_read_occupancy(struct process_usage *usage, int dir);

/*
 * Reads only the memory on the GPUs that are known to be in use, from the folder @name in @parent.
 * Returns false if usage_read() is needed, as it is when the number of queues has changed.
 */
bool usage_update(struct process_usage *usage, int parent, const char *name);

void usage_free(struct process_usage *usage);
