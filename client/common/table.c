#include "client/common/table.h"

#include "client/common/csv.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <assert.h>
#include <libsmartcols.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define GAP 2
#define SHRUNK_MIN 12

struct column {
	unsigned int style;
	size_t width;
	bool used;
};

static size_t column_count(const struct table *table)
{
	size_t count = table->columns.len / sizeof(struct column);

	assert(count > 0);
	return count;
}

static struct column *column_at(const struct table *table, size_t cell)
{
	return (struct column *)table->columns.data + cell % column_count(table);
}

static const char *next_cell(const struct table *table, const char *cell)
{
	cell = cell ? cell + strlen(cell) + 1 : table->cells.data;
	return cell && cell < table->cells.data + table->cells.len ? cell : NULL;
}

struct table *table_new(void)
{
	struct table *table = xcalloc(1, sizeof(*table));

	table->allocated = true;
	return table;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	buffer_free(&table->columns);
	buffer_free(&table->cells);
	if (table->allocated)
		free(table);
}

void table_add_column(struct table *table, const char *heading, unsigned int style)
{
	struct column column = { .style = style, .used = !(style & COLUMN_OPTIONAL) };

	buffer_add(&table->columns, &column, sizeof(column));
	table_add(table, heading);
}

void table_add(struct table *table, const char *text)
{
	buffer_puts(&table->cells, text ? text : "");
	buffer_putc(&table->cells, '\0');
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
	buffer_add_uint(&table->cells, value);
	buffer_putc(&table->cells, '\0');
}

void table_add_json(struct table *table, const json_t *value)
{
	value_add_plain(&table->cells, value);
	buffer_putc(&table->cells, '\0');
}

void table_add_amount(struct table *table, const json_t *number, double unit, const char *format)
{
	value_add_amount(&table->cells, number, unit, format);
	buffer_putc(&table->cells, '\0');
}

void table_add_bytes(struct table *table, const json_t *number)
{
	value_add_bytes(&table->cells, number);
	buffer_putc(&table->cells, '\0');
}

/* libsmartcols fails only when memory runs out. */
static void *checked(void *object)
{
	if (!object)
		abort();
	return object;
}

static void new_column(struct libscols_table *grid, const char *heading, unsigned int style)
{
	int flags = (style & COLUMN_NUMBER ? SCOLS_FL_RIGHT : 0) |
		    (style & COLUMN_SHRINKS ? SCOLS_FL_TRUNC : 0) |
		    (style & COLUMN_OPTIONAL ? SCOLS_FL_HIDDEN : 0);

	checked(scols_table_new_column(grid, heading, 0, flags));
	if (style & COLUMN_SHRINKS)
		scols_table_set_termforce(grid, SCOLS_TERMFORCE_ALWAYS);
}

static void set_cell(struct libscols_line *row, struct libscols_column *column, const char *text)
{
	struct buffer cell = { 0 };

	if (*text)
		scols_column_set_flags(column, scols_column_get_flags(column) & ~SCOLS_FL_HIDDEN);
	text_add_printable(&cell, *text ? text : "-");
	scols_line_refer_column_data(row, column, buffer_text(&cell));
}

void table_print(struct table *table, struct buffer *out)
{
	struct libscols_table *grid = checked(scols_new_table());
	struct libscols_line *row = NULL;
	size_t i = 0, count = column_count(table);
	char *text = NULL;

	scols_table_set_termforce(grid, SCOLS_TERMFORCE_NEVER);
	for (const char *cell = NULL; (cell = next_cell(table, cell)); i++) {
		if (i < count) {
			new_column(grid, cell, column_at(table, i)->style);
			continue;
		}
		if (i % count == 0)
			row = checked(scols_table_new_line(grid, NULL));
		set_cell(row, scols_table_get_column(grid, i % count), cell);
	}
	/* The cells are UTF-8 whatever the user's locale is, and have been made printable. */
	setlocale(LC_CTYPE, "C.UTF-8");
	scols_table_enable_noencoding(grid, true);
	scols_table_set_column_separator(grid, "  ");
	scols_table_set_termwidth(grid, terminal_width());
	scols_print_table_to_string(grid, &text);
	if (text && *text)
		buffer_printf(out, "%s\n", text);
	free(text);
	scols_unref_table(grid);
	table_free(table);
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
			value_add_at(&table->cells, object, key, len);
			table_add(table, NULL);
		}
}

void table_print_csv(struct table *table, bool headings, struct buffer *out)
{
	size_t i = 0;

	for (const char *cell = NULL; (cell = next_cell(table, cell));) {
		if (++i <= column_count(table) && !headings)
			continue;
		csv_add(out, cell);
		if (i % column_count(table) == 0)
			csv_end_row(out);
	}
	table_free(table);
}
