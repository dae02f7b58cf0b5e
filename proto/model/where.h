/* The `where` param: terms of the form FIELD OP VALUE, all of which must hold. */
#pragma once

#include "proto/model/field.h"
#include "proto/util/buffer.h"

/* A zeroed struct holds for everything. It points into the params that it was made from. */
struct where {
	const struct field *extra; /* fields beyond the GPU's and the node's, or NULL */
	struct buffer terms;
	struct buffer values;
};

/*
 * Reads the terms in @params, which may also name the fields in @extra, unless that is NULL.
 * Returns 0, -EINVAL or -E2BIG. Call where_free() in any case.
 */
int where_init(struct where *where, const struct field *extra, const json_t *params,
	       struct error *err);
void where_free(struct where *where);

static inline bool where_is_empty(const struct where *where)
{
	return !where->terms.len;
}

/* Whether any term names a field that passes @test. */
bool where_uses(const struct where *where,
		bool (*test)(const struct field *table, const struct field *field));

/* Whether any term names one of the extra fields. */
bool where_uses_extra(const struct where *where);

bool where_holds(const struct where *where, const struct gpu_values *gpu);
