/* Host names folded as Slurm and pdsh take them: node[01-04,07],login1. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

enum hostlist_style {
	HOSTLIST_FOLD_ALL,  /* also folds a number inside a name, as in node[1-2].ib */
	HOSTLIST_FOLD_ENDS, /* folds only a number that ends a name */
};

/* Adds an array of @names, which are in natural order. */
void hostlist_add(struct buffer *out, const json_t *names, enum hostlist_style style);
