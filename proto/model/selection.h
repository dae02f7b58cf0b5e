/* The `fields` param: which fields, or members of fields, go into a reply. */
#pragma once

#include "proto/model/field.h"
#include "proto/util/buffer.h"

struct selected {
	const struct field *table;
	const struct field *field;
	uint32_t members; /* a bit for each chosen member; 0 for the whole field */
};

struct selection {
	bool given; /* false means "all" */
	size_t count;
	const struct field *extra;
	struct selected items[2 * FIELDS_MAX];
};

/* @extra holds fields beyond the GPU's, or is NULL. Returns 0 or -EINVAL. */
int selection_parse(struct selection *selection, const struct field *extra, const json_t *params,
		    struct error *err);

/* Adds the chosen part of @object's field as a JSON member, if it has that field. */
void selected_write(const struct selected *selected, const json_t *object, struct buffer *out);
