/* Graphs of a GPU's history, with the present at the right. */
#pragma once

#include "client/common/columns.h"
#include "client/top/canvas.h"
#include "client/top/history.h"

/* A chart needs room for its frame and two rows of graph. */
#define CHART_HEIGHT_MIN 4

/* The column of "status" that has the present value of @quantity. */
const struct column_spec *graph_column(enum quantity quantity);

/* The glyph for a @share from 0 to 1 in a graph of one row. */
wchar_t graph_bar(double share);

void graph_draw(struct area area, const struct history *history, const json_t *gpu,
		enum quantity quantity);

/* Says how far back a graph of the width of @line reaches. */
void graph_draw_heading(struct area line, const struct history *history);

/* A graph in a frame, which gives the present value, the scale and the time. */
void graph_draw_chart(struct area area, const struct history *history, const json_t *gpu,
		      enum quantity quantity);
