/* Rows of cells, printed as aligned columns by libsmartcols. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

enum column_style {
	COLUMN_TEXT = 0,
	COLUMN_NUMBER = 1 << 0,	  /* aligned to the right */
	COLUMN_SHRINKS = 1 << 1,  /* cut short if the table is wider than terminal_width() */
	COLUMN_OPTIONAL = 1 << 2, /* left out if all its cells are empty */
};

struct table;

struct table *table_new(void);

/* Add all columns, then the cells row by row. */
void table_add_column(struct table *table, const char *heading, unsigned int style);
void table_add(struct table *table, const char *text); /* NULL is an empty cell */
void table_addf(struct table *table, const char *format, ...) PRINTF(2);
void table_add_uint(struct table *table, uint64_t value);
void table_add_json(struct table *table, const json_t *value);

/* These add a cell with the text of value_add_amount() and value_add_bytes(). */
void table_add_amount(struct table *table, const json_t *number, double unit, const char *format);
void table_add_bytes(struct table *table, const json_t *number);

/* Adds a column for each of the comma-separated @keys, and a row for each of @objects. */
void table_add_objects(struct table *table, const json_t *objects, const char *keys);

/* Prints the table, if it has any rows, and frees it. An empty cell shows as "-". */
void table_print(struct table *table, struct buffer *out);
