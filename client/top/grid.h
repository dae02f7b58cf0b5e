/* Draws the columns that "status" and "ps" print, and lists that are longer than their area. */
#pragma once

#include "client/common/columns.h"
#include "client/top/canvas.h"

#define GRID_GAP 2

/* The @count rows from @first on, of an array. */
struct slice {
	const json_t *rows;
	int first, count;
};

/* Takes up to @count of @rows from *first on, after moving that back if there is room to fill. */
struct slice grid_slice(const json_t *rows, int *first, int count);

static inline const json_t *slice_get(struct slice slice, int i)
{
	return json_array_get(slice.rows, (size_t)slice.first + (size_t)i);
}

/* Says which part of the rows is shown, at the right of @line, unless it is all of them. */
void grid_draw_position(struct area line, enum style style, struct slice slice);

/* The width that @column needs for @slice; 0 if it is optional and all those cells are empty. */
int grid_measure(const struct column_spec *column, struct slice slice);

void grid_draw_heading(struct area line, const struct column_spec *column);
void grid_draw_cell(struct area line, enum style style, const struct column_spec *column,
		    const json_t *row);

/* Draws a heading and its cell side by side, and cuts the columns that this took off @line. */
void grid_draw_labelled(struct area *line, const struct column_spec *column, const json_t *row);
