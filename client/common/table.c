#include "client/common/table.h"

#include "client/common/cli.h"
#include "client/common/paragraph.h"
#include "client/common/value.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <libsmartcols.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct table {
	struct libscols_table *grid;
	struct libscols_line *row; /* the one that is being filled */
	size_t cell_count;
	struct buffer text; /* of the cell that is being made */
};

/* libsmartcols fails only when memory runs out. */
static void *checked(void *object)
{
	if (!object)
		abort();
	return object;
}

struct table *table_new(void)
{
	struct table *table = xcalloc(1, sizeof(*table));

	table->grid = checked(scols_new_table());
	/* The cells are made printable when they are added. */
	scols_table_enable_noencoding(table->grid, true);
	scols_table_enable_noheadings(table->grid, !cli_wants_headings());
	scols_table_set_column_separator(table->grid, "  ");
	scols_table_set_termforce(table->grid, SCOLS_TERMFORCE_NEVER);
	return table;
}

void table_add_column(struct table *table, const char *heading, unsigned int style)
{
	int flags = (style & COLUMN_NUMBER ? SCOLS_FL_RIGHT : 0) |
		    (style & COLUMN_SHRINKS ? SCOLS_FL_TRUNC : 0) |
		    (style & COLUMN_OPTIONAL ? SCOLS_FL_HIDDEN : 0);

	checked(scols_table_new_column(table->grid, heading, 0, flags));
	if (style & COLUMN_SHRINKS) {
		scols_table_set_termforce(table->grid, SCOLS_TERMFORCE_ALWAYS);
		scols_table_set_termwidth(table->grid, terminal_width());
	}
}

/* Makes table->text the next cell, and empties it. */
static void end_cell(struct table *table)
{
	size_t position = table->cell_count++ % scols_table_get_ncols(table->grid);
	struct libscols_column *column = scols_table_get_column(table->grid, position);
	struct buffer shown = { 0 };

	if (!position)
		table->row = checked(scols_table_new_line(table->grid, NULL));
	if (table->text.len)
		scols_column_set_flags(column, scols_column_get_flags(column) & ~SCOLS_FL_HIDDEN);
	text_add_printable(&shown, table->text.len ? buffer_text(&table->text) : "-");
	scols_line_refer_data(table->row, position, buffer_text(&shown));
	table->text.len = 0;
}

void table_add(struct table *table, const char *text)
{
	buffer_puts(&table->text, text ? text : "");
	end_cell(table);
}

void table_addf(struct table *table, const char *format, ...)
{
	char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	table_add(table, text);
}

void table_add_uint(struct table *table, uint64_t value)
{
	buffer_add_uint(&table->text, value);
	end_cell(table);
}

void table_add_json(struct table *table, const json_t *value)
{
	value_add_plain(&table->text, value);
	end_cell(table);
}

void table_add_amount(struct table *table, const json_t *number, double unit, const char *format)
{
	value_add_amount(&table->text, number, unit, format);
	end_cell(table);
}

void table_add_bytes(struct table *table, const json_t *number)
{
	value_add_bytes(&table->text, number);
	end_cell(table);
}

void table_add_objects(struct table *table, const json_t *objects, const char *keys)
{
	const char *cursor = keys, *key;
	const json_t *object;
	size_t len, i;

	while ((key = text_next_word(&cursor, ",", &len))) {
		char *heading = xstrndup(key, len);

		table_add_column(table, heading, COLUMN_TEXT);
		free(heading);
	}
	json_array_foreach(objects, i, object)
		for (cursor = keys; (key = text_next_word(&cursor, ",", &len));) {
			value_add_at(&table->text, object, key, len);
			end_cell(table);
		}
}

void table_print(struct table *table, struct buffer *out)
{
	char *text = NULL;

	/* The cells are UTF-8, whatever the user's locale is. */
	setlocale(LC_CTYPE, "C.UTF-8");
	scols_print_table_to_string(table->grid, &text);
	if (text && *text)
		buffer_printf(out, "%s\n", text);
	free(text);
	scols_unref_table(table->grid);
	buffer_free(&table->text);
	free(table);
}
