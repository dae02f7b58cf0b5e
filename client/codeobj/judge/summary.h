/* What a verdict needs to know about one code object, which is little beside its metadata. */
#pragma once

#include "client/codeobj/reader/kernel.h"
#include "proto/rocm/limits.h"

#define KERNELS_NAMED_MAX 20

/* The most that any kernel asks for, and the first that does. 0 if none asks. */
struct demand {
	uint64_t amount;
	char *kernel;
};

struct summary {
	struct target target; /* the code's own, by name if its number is newer than our table */
	bool has_metadata;
	bool stripped; /* of its symbols */
	struct demand demands[LIMIT_COUNT];
	size_t kernel_count;
	char *names[KERNELS_NAMED_MAX];
};

/* Fills in a zeroed @summary from loaded @metadata. */
int summary_read(struct summary *summary, const struct metadata *metadata);
void summary_free(struct summary *summary); /* accepts NULL */

/* Whether only the metadata can tell the name of its processor. */
bool object_has_new_processor(const struct code_object *object);
