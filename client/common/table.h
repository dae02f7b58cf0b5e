/* Rows of cells, printed as aligned columns or as CSV. A zeroed struct is an empty table. */
#pragma once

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
	struct buffer columns;		 /* of struct column */
	struct buffer cells;		 /* each ends with a NUL; the headings come first */
	const char *lead_heading, *lead; /* in CSV, a first column with the same cell in each row */
};

/* Add all columns, then the cells row by row. */
void table_add_column(struct table *table, const char *heading, unsigned int style);
void table_add(struct table *table, const char *text); /* NULL is an empty cell */
void table_addf(struct table *table, const char *format, ...) PRINTF(2);
void table_add_uint(struct table *table, uint64_t value);
void table_add_json(struct table *table, const json_t *value);

/* Adds a JSON number divided by @unit, in a @format for a double; or an empty cell. */
void table_add_amount(struct table *table, const json_t *number, double unit, const char *format);

/* Prints the table, in which an empty cell shows as "-", and frees it. */
void table_print(struct table *table, struct buffer *out);

/* The same as RFC 4180 CSV, with or without the row of headings. */
void table_print_csv(struct table *table, bool headings, struct buffer *out);

/* A value as people read it: text bare, a list of such with commas, the rest as JSON. */
void value_add_plain(struct buffer *out, const json_t *value);

/* Adds @text, made printable and folded to TERMINAL_WIDTH with @indent on later lines. */
void paragraph_add(struct buffer *out, const char *lead, const char *text, size_t indent);
