/* Times as people type and read them. The daemon takes and gives RFC 3339. */
#pragma once

#include "proto/util/buffer.h"
#include "proto/util/error.h"

#include <jansson.h>

/* Sets the param "since" from --since, unless @text is NULL. Returns 0 or -EINVAL. */
int when_put_since(json_t *params, const char *text, struct error *err);

/* Adds a time in the local zone, such as 2027-01-02T03:04:05+0100. */
void when_add_local(struct buffer *out, int64_t time_ms);

/* The same for the daemon's time in the member @key, or "?" if there is none. */
void when_add_member(struct buffer *out, const json_t *object, const char *key);
