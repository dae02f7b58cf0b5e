#include "client/common/columns.h"

void columns_print(struct buffer *out, const struct column_spec *columns, size_t count,
		   const json_t *rows)
{
	struct table *table = table_new();
	struct buffer cell = { 0 };
	const json_t *row;
	size_t i;

	for (i = 0; i < count; i++)
		table_add_column(table, columns[i].heading, columns[i].style);
	json_array_foreach(rows, i, row)
		for (size_t n = 0; n < count; n++) {
			cell.len = 0;
			columns[n].add(&cell, row);
			table_add(table, buffer_text(&cell));
		}
	buffer_free(&cell);
	table_print(table, out);
}
