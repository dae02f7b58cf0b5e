/* Writes metrics as tables describe them. Each row names a member of some objects in a result. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
/* Each is the key of the member that gives its value, or "label=key" if the two differ. */
#define LABELS NAMES

/* A metric, with all its series. A table of them ends with an empty row. */
struct family {
	const char *name; /* what follows "gpuinfo_"; one that ends in _total is a counter */
	const char *key;  /* the member that has the value; without one, the value is 1 */
	const char *help;
	double factor;	    /* converts to the base unit, unless it is 0 */
	const char *equals; /* makes the value 1 if the member is this text, and otherwise 0 */
	const char *const *labels;

	/* If the member is an array of numbers, this label holds the position, or its name. */
	const char *position_label;
	const char *const *position_names;
};

/*
 * Goes into a member, or into each of its elements, and takes labels from there. If it finds text
 * rather than an object, that text is the value of its one label.
 */
struct step {
	const char *key;
	const char *const *labels;
};

/*
 * Some families, and the way from the top of a result to the objects that they are about. Of the
 * objects with the same labels only the first counts, so that no series comes twice. A table of
 * scopes ends with an empty row.
 */
struct scope {
	const struct family *families;
	struct step path[3]; /* ends with an empty step */
};

/* Adds Prometheus text to @out. A family without samples is left out. */
void families_write(const struct scope *scopes, const json_t *result, struct buffer *out);

/* A new array of the keys that @scopes read from the objects in the result's member @list. */
json_t *families_list_keys(const struct scope *scopes, const char *list);
