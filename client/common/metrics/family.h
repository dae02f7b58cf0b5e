/* Metric families from tables: each row names a member of some objects in a JSON reply. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

/* A list of labels is members' keys, each perhaps as "label=key". It ends with NULL. */
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A table ends with an empty row. */
struct family {
	const char *name; /* after "gpuinfo_"; one that ends in _total is a counter */
	const char *key;  /* NULL makes the value 1; an array is the dimensions x, y and z */
	const char *help;
	double factor;	    /* to the base unit, unless it is 0 */
	const char *equals; /* makes the value 1 if the member is this text, and otherwise 0 */
	const char *const *labels;
};

/* Goes into a member, or into each of its elements, and takes labels from there. */
struct step {
	const char *key;
	const char *const *labels;
};

/*
 * The objects that some families are about. Of those with the same labels only the first counts,
 * so no series comes twice. A table ends with an empty row.
 */
struct scope {
	const struct family *families;
	struct step path[3]; /* ends with an empty step */
};

void families_write(const struct scope *scopes, const json_t *reply, struct buffer *out);

/* The keys that @scopes read from the objects in the reply's member @list, as an array. */
json_t *families_list_keys(const struct scope *scopes, const char *list);

/* The tables, by the method whose reply they read. */
extern const struct scope query_scopes[], status_scopes[], health_scopes[], stats_scopes[];
