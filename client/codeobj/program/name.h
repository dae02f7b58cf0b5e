/* The names of files, and the targets in them, as in Kernels.so-000-gfx90a-xnack-.hsaco. */
#pragma once

#include "proto/rocm/target.h"
#include "proto/util/buffer.h"

#include <jansson.h>

/* Copies the first processor in @name, in which an x may stand for any digit. False if none. */
bool name_processor(const char *name, char processor[PROCESSOR_NAME_MAX]);

/* Whether the first processor in @name is exactly @processor. */
bool name_is_for(const char *name, const char *processor);

/*
 * Adds @path with a star in place of each target. Files for which this gives the same text are the
 * same code for different GPUs. Returns the text of @out.
 */
const char *name_without_targets(const char *path, struct buffer *out);

/* Whether @name fits one of the shell @patterns, which spaces separate. */
bool name_matches(const char *name, const char *patterns);

/* Adds @name, which may be NULL or not UTF-8, to the keys of @set. Returns whether it is new. */
bool name_set_add(json_t *set, const char *name);
