/* The `targets` param: target IDs, separated as people, shells and CMake do it. */
#pragma once

#include "proto/rocm/target.h"
#include "proto/util/buffer.h"
#include "proto/util/error.h"

#include <jansson.h>

/* Adds a struct target to @targets for each. Returns 0, -EINVAL or -E2BIG. */
int target_list_parse(const json_t *params, struct buffer *targets, struct error *err);

/* Adds @target to a buffer of them, unless it is there or the set is full. */
#define TARGET_SET_MAX 128
void target_set_add(struct buffer *set, const struct target *target);
