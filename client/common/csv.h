/* CSV as in RFC 4180, written cell by cell. Flush the buffer only between rows. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

/* NULL is an empty cell. Text that could steer a terminal or a spreadsheet is made harmless. */
void csv_add(struct buffer *out, const char *text);
void csv_add_uint(struct buffer *out, uint64_t value);

/* Ends a row of at least one cell. */
void csv_end_row(struct buffer *out);

/* Adds @keys, which have commas between them, as a row, unless --no-header was given. */
void csv_add_headings(struct buffer *out, const char *keys);

/*
 * Adds a row with a cell for each of @keys; see value_add_at(). The value comes from @constants if
 * that has the key, and otherwise from @object. @constants may be NULL.
 */
void csv_add_object(struct buffer *out, const json_t *object, const char *keys,
		    const json_t *constants);

/* The same for each element of @objects. */
void csv_add_objects(struct buffer *out, const json_t *objects, const char *keys,
		     const json_t *constants);
