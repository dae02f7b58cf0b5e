/* Choosing the best-connected set of GPUs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct candidate {
	size_t target; /* equal for GPUs that run the same code */
	uint64_t hive; /* 0 if it is in none */
	long long numa_node;
	size_t position;       /* the caller's own */
	unsigned int physical; /* equal for the partitions of one GPU */
	bool chosen;
};

/*
 * Marks @wanted of @count candidates as chosen: all of one target if that is possible, then on the
 * fewest physical GPUs, in the fewest XGMI hives, and on the fewest NUMA nodes. Ties go to earlier
 * candidates.
 */
void pick_choose(struct candidate *candidates, size_t count, size_t wanted);
