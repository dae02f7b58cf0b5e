/* The `fields` param: which fields, or members of fields, go into a reply. */
#pragma once

#include "proto/model/field.h"

struct selected {
	const struct field *table;
	const struct field *field;
	uint32_t members; /* a bit for each chosen member; 0 for the whole field */
};

struct selection {
	bool given; /* false means "all" */
	size_t count;
	const struct field *extra;
	struct selected items[3 * FIELDS_MAX];
};

/* @extra holds fields beyond the GPU's and the node's, or is NULL. Returns 0 or -EINVAL. */
int selection_parse(struct selection *selection, const struct field *extra, const json_t *params,
		    struct error *err);

/* A new object with the chosen fields of @gpu. */
json_t *selection_apply(const struct selection *selection, const struct gpu_values *gpu);
