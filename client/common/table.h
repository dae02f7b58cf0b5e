/* Rows of cells, printed as aligned columns or as CSV. A zeroed struct is an empty table. */
#pragma once

#include "client/common/paragraph.h"
#include "client/common/value.h"
#include "proto/util/buffer.h"

#include <jansson.h>
#include <stdbool.h>

#define TERMINAL_WIDTH 80

enum column_style {
	COLUMN_TEXT = 0,
	COLUMN_NUMBER = 1 << 0,	  /* aligned to the right */
	COLUMN_SHRINKS = 1 << 1,  /* cut short if the table would pass TERMINAL_WIDTH */
	COLUMN_OPTIONAL = 1 << 2, /* left out of aligned output if all its cells are empty */
};

struct table {
	struct buffer columns; /* of struct column */
	struct buffer cells;   /* each ends with a NUL; the headings come first */
	bool allocated;
};

struct table *table_new(void);
void table_free(struct table *table); /* accepts NULL */

/* Add all columns, then the cells row by row. */
void table_add_column(struct table *table, const char *heading, unsigned int style);
void table_add(struct table *table, const char *text); /* NULL is an empty cell */
void table_addf(struct table *table, const char *format, ...) PRINTF(2);
void table_add_uint(struct table *table, uint64_t value);
void table_add_json(struct table *table, const json_t *value);

/* These add a cell with the text of value_add_amount() and value_add_bytes(). */
void table_add_amount(struct table *table, const json_t *number, double unit, const char *format);
void table_add_bytes(struct table *table, const json_t *number);

/* Prints the table, in which an empty cell shows as "-", and frees it. */
void table_print(struct table *table, struct buffer *out);

/* The same as RFC 4180 CSV, with or without the row of headings. */
void table_print_csv(struct table *table, bool headings, struct buffer *out);

/* Adds a column for each of the comma-separated @keys, and a row for each of @objects. */
void table_add_objects(struct table *table, const json_t *objects, const char *keys);
