/* The text of ROCm 7.2's rocminfo, down to its padding, since programs parse it. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

/* @node is what agents_fetch() makes. */
void rocminfo_text_add(struct buffer *out, const json_t *node);
