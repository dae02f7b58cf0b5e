/* What a ROCm runtime can load: the node's own, or a release that a job brings along. */
#pragma once

#include "proto/util/error.h"

#include <jansson.h>
#include <stdbool.h>

#define ROCM(major, minor) ((major)*100U + (minor))

struct runtime {
	unsigned int release;		   /* ROCM(6, 3) */
	bool named;			   /* by the caller, rather than found on the node */
	unsigned int code_object_versions; /* bit N for version N */
	bool generic_targets;
	bool spirv;
	const json_t *processors; /* what the node's runtime knows, or NULL */
	unsigned int node_release;
};

enum support {
	SUPPORT_NO,
	SUPPORT_YES,
	SUPPORT_UNKNOWN,
};

void runtime_from_release(unsigned int release, struct runtime *out);

/* @json is an inventory's "runtime", or NULL. A @release other than 0 takes its place. */
void runtime_from_json(const json_t *json, unsigned int release, struct runtime *out);

/* Adds to an inventory's "runtime" what follows from its release. */
void runtime_record(const struct runtime *runtime, json_t *json);

/* Reads "6.4", "6.4.1", "7" or "rocm-6.4". Returns 0 or -EINVAL. */
int runtime_parse_release(const char *text, unsigned int *out, struct error *err);

enum support runtime_knows(const struct runtime *runtime, const char *processor);

/* The release that first knew @processor, or 0 if that is not on record. */
unsigned int runtime_first_release(const char *processor);

#define RUNTIME_LABEL_MAX 48

/* "ROCm 6.4", or "the node's runtime (ROCm 5.2)". Returns @label. */
char *runtime_label(const struct runtime *runtime, char label[RUNTIME_LABEL_MAX]);
