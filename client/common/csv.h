/* CSV as in RFC 4180, written cell by cell. Flush the buffer only between rows. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

/* NULL is an empty cell. Text that could steer a terminal or a spreadsheet is made harmless. */
void csv_add(struct buffer *out, const char *text);
void csv_add_uint(struct buffer *out, uint64_t value);

/* Ends a row of at least one cell. */
void csv_end_row(struct buffer *out);

/* @keys are separated by commas, and so are a row of headings as they are, unless --no-header was
 * given. */
void csv_add_headings(struct buffer *out, const char *keys);

/*
 * Adds a row for each of @objects, with a cell for each of @keys; see value_add_at(). A key that
 * @constants has gets that value in every row. @constants may be NULL.
 */
void csv_add_objects(struct buffer *out, const json_t *objects, const char *keys,
		     const json_t *constants);
