/* JSON values as people read them in a cell or on a line. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

/* Adds text without quotes, a list of plain values with commas between, and the rest as JSON. */
void value_add_plain(struct buffer *out, const json_t *value);

/*
 * The same for what @len bytes of @key name in @object. A key such as "job.id" names a member of a
 * member, and one such as "isas.name" lists that member of each element. Adds nothing if absent.
 */
void value_add_at(struct buffer *out, const json_t *object, const char *key, size_t len);

/* Adds a JSON number divided by @unit, in a @format for a double. Adds nothing if it is absent. */
void value_add_amount(struct buffer *out, const json_t *number, double unit, const char *format);

/* The same for a number of bytes, in MiB or GiB. */
void value_add_bytes(struct buffer *out, const json_t *number);
