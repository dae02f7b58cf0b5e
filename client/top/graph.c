#include "client/top/graph.h"

#include "client/common/status-columns.h"
#include "client/top/grid.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

/* From these widths on, there is room for "last 2.5 min", and for a space before any title. */
#define HEADING_WIDTH_LONG 14
#define TITLE_WIDTH_LONG 20

static const struct {
	enum status_column column;
	enum style style;
	const char *top_format;
	double top_unit;
} quantities[QUANTITY_COUNT] = {
	[QUANTITY_BUSY] = { STATUS_BUSY, STYLE_BUSY, " 0-%.0f%% ", 1 },
	[QUANTITY_MEMORY] = { STATUS_MEMORY, STYLE_MEMORY, " 0-%.0f GiB ", 1 << 30 },
	[QUANTITY_TEMPERATURE] = { STATUS_TEMPERATURE, STYLE_TEMPERATURE, " 0-%.0f C ", 1 },
	[QUANTITY_POWER] = { STATUS_POWER, STYLE_POWER, " 0-%.0f W ", 1 },
	[QUANTITY_THROTTLE] = { STATUS_THROTTLE, STYLE_THROTTLE, " 0-%.0f%% ", 1 },
};

const struct column_spec *graph_column(enum quantity quantity)
{
	return &status_columns[quantities[quantity].column];
}

/*
 * A bar has at least one level, so that zero differs from no reading. In a single row it never has
 * the last, so that the graphs of a table do not run into each other.
 */
static int count_levels(double share, int height)
{
	int most = height == 1 ? BAR_LEVELS - 1 : height * BAR_LEVELS;

	return 1 + (int)(MIN(MAX(share, 0), 1) * (most - 1) + 0.5);
}

wchar_t graph_bar(double share)
{
	return canvas_glyphs()->bars[count_levels(share, 1)];
}

static void draw_bar(struct area area, enum style style, double share)
{
	const wchar_t *bars = canvas_glyphs()->bars;
	int levels = count_levels(share, area.height);

	/* Idle GPUs fade into the background. */
	style = levels == 1 ? STYLE_FAINT : style;
	canvas_fill(area_take_bottom(&area, levels / BAR_LEVELS), style, bars[BAR_LEVELS]);
	if (levels % BAR_LEVELS)
		canvas_fill(area_take_bottom(&area, 1), style, bars[levels % BAR_LEVELS]);
}

/* Returns the value at the top of the graph. */
static double draw_bars(struct area area, const struct history *history, const json_t *gpu,
			enum quantity quantity)
{
	struct series series;
	int count = MIN(area.width, SERIES_POINTS_MAX);

	area = area_take_right(&area, count);
	history_read(history, gpu, quantity, count, &series);
	for (int i = 0; i < count; i++) {
		struct area bar = area_take_left(&area, 1);

		if (!isnan(series.points[i]))
			draw_bar(bar, quantities[quantity].style,
				 series.top > 0 ? series.points[i] / series.top : 0);
	}
	return series.top;
}

void graph_draw(struct area area, const struct history *history, const json_t *gpu,
		enum quantity quantity)
{
	draw_bars(area, history, gpu, quantity);
}

static void draw_span(struct area line, enum style style, const char *lead,
		      const struct history *history, int width)
{
	double seconds = (double)history_span_ms(history, MIN(width, SERIES_POINTS_MAX)) / 1000;

	if (seconds < 60)
		canvas_printf(&line, style, " %s%.0f s ", lead, seconds);
	else
		canvas_printf(&line, style, " %s%g min ", lead, (int)(seconds / 6 + 0.5) / 10.0);
}

void graph_draw_heading(struct area line, const struct history *history)
{
	draw_span(line, STYLE_HEADING, line.width >= HEADING_WIDTH_LONG ? "last " : "", history,
		  line.width);
}

static struct area draw_edge(struct area line, wchar_t left, wchar_t right)
{
	canvas_fill(area_take_left(&line, 1), STYLE_FAINT, left);
	canvas_fill(area_take_right(&line, 1), STYLE_FAINT, right);
	canvas_fill(line, STYLE_FAINT, canvas_glyphs()->horizontal);
	return line;
}

void graph_draw_chart(struct area area, const struct history *history, const json_t *gpu,
		      enum quantity quantity)
{
	const struct glyphs *glyphs = canvas_glyphs();
	struct area top = draw_edge(area_take_top(&area, 1), glyphs->top_left, glyphs->top_right);
	struct area bottom =
		draw_edge(area_take_bottom(&area, 1), glyphs->bottom_left, glyphs->bottom_right);
	char scale[32];
	double top_value;

	canvas_fill(area_take_left(&area, 1), STYLE_FAINT, glyphs->vertical);
	canvas_fill(area_take_right(&area, 1), STYLE_FAINT, glyphs->vertical);
	top_value = draw_bars(area, history, gpu, quantity);
	canvas_text(&top, STYLE_PLAIN, top.width >= TITLE_WIDTH_LONG ? " " : "");
	grid_draw_labelled(&top, graph_column(quantity), gpu);
	canvas_text(&top, STYLE_PLAIN, " ");
	snprintf(scale, sizeof(scale), quantities[quantity].top_format,
		 top_value / quantities[quantity].top_unit);
	if (top_value > 0)
		canvas_text_right(&bottom, STYLE_FAINT, scale);
	draw_span(bottom, STYLE_FAINT, "-", history, area.width);
}
