#include "client/common/table.h"

#include "client/common/csv.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <assert.h>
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
	if (json_is_number(number))
		table_addf(table, format, json_number_value(number) / unit);
	else
		table_add(table, NULL);
}

/* Leaves the cell as it will show in @shown, and returns its width. */
static size_t show_cell(struct buffer *shown, const char *cell)
{
	shown->len = 0;
	text_add_printable(shown, *cell ? cell : "-");
	return text_width(shown->data, shown->len);
}

static void measure(struct table *table, struct buffer *shown)
{
	size_t i = 0, total = 0, count = column_count(table);

	for (const char *cell = NULL; (cell = next_cell(table, cell)); i++) {
		struct column *column = column_at(table, i);
		size_t width = show_cell(shown, cell);

		column->width = MAX(column->width, width);
		column->used |= i >= count && *cell;
	}
	for (i = 0; i < count; i++)
		if (column_at(table, i)->used)
			total += column_at(table, i)->width + (total ? GAP : 0);
	for (i = 0; i < count && total > TERMINAL_WIDTH; i++) {
		struct column *column = column_at(table, i);

		if (column->style & COLUMN_SHRINKS && column->width > SHRUNK_MIN) {
			size_t cut = MIN(total - TERMINAL_WIDTH, column->width - SHRUNK_MIN);

			column->width -= cut;
			total -= cut;
		}
	}
}

static void print_cell(const struct column *column, const char *cell, struct buffer *shown,
		       struct buffer *out)
{
	size_t width = show_cell(shown, cell);

	if (width > column->width) {
		while (width >= column->width)
			width -= text_width(shown->data + --shown->len, 1);
		buffer_putc(shown, '~');
		width++;
	}
	if (column->style & COLUMN_NUMBER)
		buffer_pad(out, column->width - width);
	buffer_add(out, shown->data, shown->len);
	buffer_pad(out, GAP + (column->style & COLUMN_NUMBER ? 0 : column->width - width));
}

void table_print(struct table *table, struct buffer *out)
{
	struct buffer shown = { 0 };
	size_t i = 0;

	measure(table, &shown);
	for (const char *cell = NULL; (cell = next_cell(table, cell));) {
		if (column_at(table, i)->used)
			print_cell(column_at(table, i), cell, &shown, out);
		if (++i % column_count(table))
			continue;
		while (out->len && out->data[out->len - 1] == ' ')
			out->len--;
		buffer_putc(out, '\n');
	}
	buffer_free(&shown);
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
