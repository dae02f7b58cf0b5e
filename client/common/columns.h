/* Columns that make their own cells, so that a printed table and "top" use the same words. */
#pragma once

#include "client/common/table.h"

struct column_spec {
	const char *heading;
	unsigned int style; /* of enum column_style */
	/* Adds the text for @row to the empty @cell, or nothing if that is unknown. */
	void (*add)(struct buffer *cell, const json_t *row);
};

/* Prints a table with a line for each of @rows. */
void columns_print(struct buffer *out, const struct column_spec *columns, size_t count,
		   const json_t *rows);
