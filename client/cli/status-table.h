/* The readings that matter most, in one row for each physical GPU. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

/* @gpus is that member of a "status" result. */
void status_table_add(struct buffer *out, const json_t *gpus);
