/* Host names folded as Slurm and pdsh take them: node[01-04,07],login1. */
#pragma once

#include "proto/util/buffer.h"

/* @names must be in natural order. */
void hostlist_write(const char *const *names, size_t count, struct buffer *out);
