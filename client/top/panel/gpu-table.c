#include "client/top/panel/gpu-table.h"

#include "client/common/process-columns.h"
#include "client/common/status-columns.h"
#include "client/top/graph.h"
#include "client/top/grid.h"
#include "client/top/panel/problem-list.h"
#include "proto/util/json.h"

#include <sys/param.h>

/* The first graph is worth having if it is this wide. Others come once all can have more. */
#define GRAPH_WIDTH_MIN 6
#define GRAPH_WIDTH_GOOD 16
/* The job is shown only if a good graph fits beside it. */
#define JOB_WIDTH_MAX 19
#define JOB_ROOM_MIN (JOB_WIDTH_MAX + GRID_GAP + GRAPH_WIDTH_GOOD)
#define NO_GRAPH QUANTITY_COUNT

static void add_partition_bars(struct buffer *cell, const json_t *gpu)
{
	const json_t *loads = json_object_get(gpu, "partition_busy_percent");
	size_t count = json_array_size(json_object_get(gpu, "partitions"));

	for (size_t i = 0; count > 1 && i < MIN(count, json_array_size(loads)); i++)
		buffer_printf(cell, "%lc",
			      (wint_t)graph_bar(json_number_value(json_array_get(loads, i)) / 100));
}

/* Names the GPU's job if it has just one. */
static void add_jobs(struct buffer *cell, const json_t *gpu)
{
	json_t *names = json_object(), *use;
	size_t i;

	json_array_foreach(json_object_get(gpu, "uses"), i, use) {
		cell->len = 0;
		process_columns[PROCESS_JOB].add(cell, use);
		if (cell->len)
			json_put(names, buffer_text(cell), json_true());
	}
	cell->len = 0;
	if (json_object_size(names) == 1)
		buffer_puts(cell, json_object_iter_key(json_object_iter(names)));
	else if (json_object_size(names))
		buffer_printf(cell, "%zu jobs", json_object_size(names));
	json_decref(names);
}

static const struct column_spec partitions_column = { "PARTS", COLUMN_OPTIONAL,
						      add_partition_bars };
static const struct column_spec job_column = { "JOB", COLUMN_OPTIONAL, add_jobs };

static const struct table_column {
	const struct column_spec *spec;
	/* What its usual values need, so that the table keeps still; 0 if it may be left out. */
	int width_min;
	enum quantity quantity; /* of the graph that may follow it */
} columns[] = {
	{ &status_columns[STATUS_GPU], 3, NO_GRAPH },
	{ &partitions_column, 0, NO_GRAPH },
	{ &status_columns[STATUS_BUSY], 4, QUANTITY_BUSY },
	{ &status_columns[STATUS_MEMORY], 13, QUANTITY_MEMORY },
	{ &status_columns[STATUS_TEMPERATURE], 4, QUANTITY_TEMPERATURE },
	{ &status_columns[STATUS_POWER], 9, QUANTITY_POWER },
	{ &status_columns[STATUS_THROTTLE], 8, QUANTITY_THROTTLE },
	{ &status_columns[STATUS_STATE], 0, NO_GRAPH },
	{ &job_column, 0, NO_GRAPH },
};

struct layout {
	int widths[ARRAY_SIZE(columns)]; /* 0 for one that is left out */
	int graph_widths[QUANTITY_COUNT + 1];
};

/* Returns the width that is left. */
static int place_columns(struct layout *layout, struct slice slice, int room)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		int width = grid_measure(columns[i].spec, slice);

		width = MAX(width, columns[i].width_min);
		if (columns[i].spec == &job_column)
			width = room < JOB_ROOM_MIN ? 0 : MIN(width, JOB_WIDTH_MAX);
		layout->widths[i] = width;
		room -= width ? width + GRID_GAP : 0;
	}
	return room + GRID_GAP;
}

/* A graph has one blank column before it. */
static void place_graphs(struct layout *layout, enum quantity first, int room)
{
	int count = MIN(MAX(room / (GRAPH_WIDTH_GOOD + 1), 1), QUANTITY_COUNT);

	for (int i = 0; room > GRAPH_WIDTH_MIN && i < count; i++)
		layout->graph_widths[(first + i) % QUANTITY_COUNT] = room / count - 1;
}

/* Cuts off the left of @line what follows the cell of @column: any graph, and the gap. */
static struct area take_graph(struct area *line, const struct layout *layout, size_t column)
{
	int width = layout->graph_widths[columns[column].quantity];
	struct area graph;

	area_take_left(line, width > 0);
	graph = area_take_left(line, width);
	area_take_left(line, layout->widths[column] ? GRID_GAP : 0);
	return graph;
}

static void draw_headings(struct area line, const struct layout *layout,
			  const struct history *history)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		grid_draw_heading(area_take_left(&line, layout->widths[i]), columns[i].spec);
		graph_draw_heading(take_graph(&line, layout, i), history);
	}
}

/* Running at the power limit is normal, and so is sleep. */
static enum style choose_style(const struct column_spec *spec, const json_t *gpu)
{
	const json_t *entry;
	size_t i;

	if (spec == &status_columns[STATUS_GPU])
		return problem_list_style(json_object_get(gpu, "problems"));
	if (spec == &status_columns[STATUS_STATE])
		return json_is(gpu, "power_state", "suspended") ? STYLE_FAINT : STYLE_ERROR;
	if (spec == &status_columns[STATUS_THROTTLE])
		json_array_foreach(json_object_get(gpu, "throttle"), i, entry)
			if (json_get_bool(entry, "active") && !json_is(entry, "reason", "power"))
				return STYLE_WARNING;
	return STYLE_PLAIN;
}

static void draw_row(struct area line, const struct layout *layout, const struct history *history,
		     const json_t *gpu, bool selected)
{
	const json_t *problems = json_object_get(gpu, "problems");
	struct area after_index = { line.y, line.x + GRID_GAP + layout->widths[0], 1, 1 };

	canvas_text(&line, STYLE_STRONG, selected ? "> " : "  ");
	if (problems && line.width > layout->widths[0])
		canvas_fill(after_index, problem_list_style(problems), '!');
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		const struct column_spec *spec = columns[i].spec;
		enum style style = choose_style(spec, gpu);
		struct area graph;

		style = selected && style == STYLE_PLAIN ? STYLE_STRONG : style;
		grid_draw_cell(area_take_left(&line, layout->widths[i]), style, spec, gpu);
		graph = take_graph(&line, layout, i);
		if (graph.width)
			graph_draw(graph, history, gpu, columns[i].quantity);
	}
}

void gpu_table_draw(struct area area, const struct model *model, int selected,
		    enum quantity graphed, int *first)
{
	struct area heading = area_take_top(&area, 1);
	struct area last = area_take_bottom(&area, (int)json_array_size(model->gpus) > area.height);
	struct layout layout = { 0 };
	struct slice slice;

	*first = MAX(MIN(*first, selected), selected - area.height + 1);
	slice = grid_slice(model->gpus, first, area.height);
	canvas_fill(heading, STYLE_HEADING, ' ');
	area_take_left(&heading, GRID_GAP);
	place_graphs(&layout, graphed, place_columns(&layout, slice, heading.width));
	draw_headings(heading, &layout, model->history);
	for (int i = slice.first; i < slice.first + slice.count; i++)
		draw_row(area_take_top(&area, 1), &layout, model->history,
			 json_array_get(model->gpus, (size_t)i), i == selected);
	grid_draw_position(last, STYLE_FAINT, slice);
}
