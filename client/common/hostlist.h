/* Host names folded as Slurm and pdsh take them: node[01-04,07],login1. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

/* Adds an array of names that are in natural order. */
void hostlist_add(struct buffer *out, const json_t *names);

/* @names must be in natural order. */
void hostlist_write(const char *const *names, size_t count, struct buffer *out);
