/* The options --where and --fields. */
#pragma once

#include "proto/model/field.h"
#include "proto/util/buffer.h"
#include "proto/util/error.h"
#include "proto/util/options.h"

struct filter {
	json_t *where, *fields; /* as typed */
	struct buffer keys;	/* the fields in their proper spelling, with commas between */
};

#define WHERE_OPTION(filter)                                                                       \
	{                                                                                          \
		"where", "TERM", "only GPUs for which, say, 'vram_gib>=64' holds",                 \
			.list = &(filter).where                                                    \
	}
#define FIELDS_OPTION(filter)                                                                      \
	{                                                                                          \
		"fields", "A,B", "only these fields; see the command 'fields'",                    \
			.list = &(filter).fields                                                   \
	}

/*
 * Checks both options, so that a mistake is named even without a daemon, and makes the params.
 * @extra holds fields beyond the GPU's, or is NULL. Returns 0, -EINVAL or -E2BIG.
 */
int filter_to_params(struct filter *filter, const struct field *extra, json_t **out,
		     struct error *err);

/* Adds a table of @gpus, with a column for each field that --fields names. */
void filter_print_fields(struct filter *filter, const json_t *gpus, struct buffer *out);
