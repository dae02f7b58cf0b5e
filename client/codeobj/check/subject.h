/* A binary being checked. Each code object is read at most once, and only if a GPU calls for it. */
#pragma once

#include "client/codeobj/reader/kernel.h"

#define KERNELS_NAMED_MAX 20

enum demand_kind {
	DEMAND_LDS,
	DEMAND_WORKGROUP,
	DEMAND_WORKGROUP_X,
	DEMAND_WORKGROUP_Y,
	DEMAND_WORKGROUP_Z,
	DEMAND_WAVE32,
	DEMAND_WAVE64,
	DEMAND_COUNT,
};

/* The most that any kernel asks for, and the first that does. 0 if none asks. */
struct demand {
	uint64_t amount;
	char *kernel;
};

struct summary {
	struct target target; /* the code's own, by name if its number is newer than our table */
	struct demand demands[DEMAND_COUNT];
	size_t kernel_count;
	char *names[KERNELS_NAMED_MAX];
};

struct subject {
	struct binary binary;
	struct target *labels;	    /* what each code object is chosen by */
	struct summary **summaries; /* NULL until read */
	struct metadata metadata;
	/* The first failure to read. Verdicts given after it mean nothing. */
	int failure;
};

/* subject_close() follows even a failure. */
void subject_open(struct subject *subject, const char *path);
void subject_close(struct subject *subject);

/* Identifies the code object at @position and reads its kernels. Empty after a failure. */
const struct summary *subject_summary(struct subject *subject, size_t position);
