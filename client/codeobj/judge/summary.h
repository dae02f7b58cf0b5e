/* What a verdict needs to know about one code object, which is little beside its metadata. */
#pragma once

#include "client/codeobj/reader/kernel.h"
#include "proto/rocm/limits.h"

#define KERNELS_NAMED_MAX 20

/* A compressed stream is read to its end if it is no larger. Others are read only as needed. */
#define SMALL_STREAM_BYTES MIB

/* The most that any kernel asks for, and the first that does. 0 if none asks. */
struct demand {
	uint64_t amount;
	char *kernel;
};

struct summary {
	struct target target; /* the code's own, by name if its number is newer than our table */
	bool has_metadata;
	bool stripped; /* of its symbols; not looked into deep inside a large compressed stream */
	struct demand demands[LIMIT_COUNT];
	size_t kernel_count;
	char *names[KERNELS_NAMED_MAX];
};

/* Fills in a zeroed @summary from loaded @metadata. */
int summary_read(struct summary *summary, const struct metadata *metadata);

/* A new summary with the kernels of @other, for code of which only the @target is known. */
struct summary *summary_like(const struct summary *other, const struct target *target);
void summary_free(struct summary *summary); /* accepts NULL */

static inline bool is_small_stream(const struct packed_input *stream)
{
	return stream && stream->input.size <= SMALL_STREAM_BYTES;
}

/* Whether only the metadata can tell the name of its processor. */
bool object_has_new_processor(const struct code_object *object);
