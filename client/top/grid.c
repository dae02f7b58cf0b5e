#include "client/top/grid.h"

#include <stdio.h>
#include <sys/param.h>

struct slice grid_slice(const json_t *rows, int *first, int count)
{
	int total = (int)json_array_size(rows);

	count = MIN(MAX(count, 0), total);
	*first = MAX(MIN(*first, total - count), 0);
	return (struct slice){ rows, *first, count };
}

void grid_draw_position(struct area line, enum style style, struct slice slice)
{
	int total = (int)json_array_size(slice.rows);
	char text[48];

	if (slice.count == total)
		return;
	snprintf(text, sizeof(text), " %d-%d of %d ", slice.first + 1, slice.first + slice.count,
		 total);
	canvas_text_right(&line, style, text);
}

int grid_measure(const struct column_spec *column, struct slice slice)
{
	struct buffer cell = { 0 };
	int widest = 0, heading = canvas_text_width(column->heading);

	for (int i = 0; i < slice.count; i++) {
		int width;

		cell.len = 0;
		column->add(&cell, slice_get(slice, i));
		width = canvas_text_width(buffer_text(&cell));
		widest = MAX(widest, width);
	}
	buffer_free(&cell);
	return !widest && column->style & COLUMN_OPTIONAL ? 0 : MAX(widest, heading);
}

static void draw_aligned(struct area line, enum style style, const struct column_spec *column,
			 const char *text)
{
	if (column->style & COLUMN_NUMBER)
		canvas_text_right(&line, style, text);
	else
		canvas_text(&line, style, text);
}

void grid_draw_heading(struct area line, const struct column_spec *column)
{
	draw_aligned(line, STYLE_HEADING, column, column->heading);
}

void grid_draw_cell(struct area line, enum style style, const struct column_spec *column,
		    const json_t *row)
{
	struct buffer cell = { 0 };

	column->add(&cell, row);
	draw_aligned(line, cell.len ? style : STYLE_FAINT, column,
		     cell.len ? buffer_text(&cell) : "-");
	buffer_free(&cell);
}

void grid_draw_labelled(struct area *line, const struct column_spec *column, const json_t *row)
{
	struct buffer cell = { 0 };

	column->add(&cell, row);
	canvas_printf(line, STYLE_PLAIN, "%s ", column->heading);
	canvas_text(line, STYLE_STRONG, cell.len ? buffer_text(&cell) : "-");
	buffer_free(&cell);
}
