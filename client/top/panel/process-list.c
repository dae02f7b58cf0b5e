#include "client/top/panel/process-list.h"

#include "client/common/process-columns.h"
#include "client/top/grid.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>
#include <sys/param.h>

/* So that a long name leaves room for the job, which is the last column. */
#define COLUMN_WIDTH_MAX 16

static int compare_numbers(const json_t *a, const json_t *b, const char *key)
{
	json_int_t first = json_get_int(a, key, -1), second = json_get_int(b, key, -1);

	return (first > second) - (first < second);
}

/* Numbers within the text count by their value, and a row without the text comes last. */
static int compare_texts(const json_t *a, const json_t *b, const char *key)
{
	const char *first = json_get_text(a, key), *second = json_get_text(b, key);

	return first && second ? strverscmp(first, second) : !first - !second;
}

static int by_gpu(const json_t *a, const json_t *b)
{
	return compare_numbers(a, b, "index");
}

static int by_memory(const json_t *a, const json_t *b)
{
	return compare_numbers(b, a, "vram_bytes");
}

static int by_job(const json_t *a, const json_t *b)
{
	return compare_texts(json_object_get(a, "job"), json_object_get(b, "job"), "id");
}

static int by_user(const json_t *a, const json_t *b)
{
	int order = compare_texts(a, b, "user");

	return order ? order : compare_numbers(a, b, "uid");
}

static const struct order {
	enum process_column column;
	int (*compare)(const json_t *a, const json_t *b);
} orders[] = {
	{ PROCESS_GPU, by_gpu },
	{ PROCESS_MEMORY, by_memory },
	{ PROCESS_JOB, by_job },
	{ PROCESS_USER, by_user },
};

static int compare_rows(const void *first, const void *second, void *data)
{
	const json_t *a = *(json_t *const *)first, *b = *(json_t *const *)second;
	int order = ((const struct order *)data)->compare(a, b);

	order = order ? order : by_gpu(a, b);
	return order ? order : compare_numbers(a, b, "pid");
}

static json_t *sort_rows(const json_t *rows, const struct order *order)
{
	size_t count = json_array_size(rows);
	json_t **items = xreallocarray(NULL, count, sizeof(json_t *)), *sorted = json_array();

	for (size_t i = 0; i < count; i++)
		items[i] = json_array_get(rows, i);
	qsort_r(items, count, sizeof(json_t *), compare_rows, (void *)order);
	for (size_t i = 0; i < count; i++)
		json_array_append(sorted, items[i]);
	free(items);
	return sorted;
}

static const json_t *get_rows(const struct model *model, const json_t *gpu)
{
	return gpu ? json_object_get(gpu, "uses") : model->uses;
}

int process_list_height(const struct model *model, const json_t *gpu)
{
	return 1 + (int)json_array_size(get_rows(model, gpu)) + (model->hidden_processes > 0);
}

static void draw_column(struct area area, const struct column_spec *column, struct slice slice)
{
	grid_draw_heading(area_take_top(&area, 1), column);
	for (int i = 0; i < slice.count; i++)
		grid_draw_cell(area_take_top(&area, 1), STYLE_PLAIN, column, slice_get(slice, i));
}

static void draw_table(struct area area, struct slice slice, const struct order *order)
{
	struct area heading = { area.y, area.x, 1, area.width };

	canvas_fill(heading, STYLE_HEADING, ' ');
	area_take_left(&area, GRID_GAP);
	for (size_t i = 0; i < PROCESS_COLUMN_COUNT; i++) {
		int width = grid_measure(&process_columns[i], slice);
		struct area mark;

		if (!width)
			continue;
		width = i == PROCESS_JOB ? width : MIN(width, COLUMN_WIDTH_MAX);
		mark = (struct area){ area.y, area.x - 1, 1, area.width > 0 };
		if (process_columns[i].style & COLUMN_NUMBER)
			mark.x += width - canvas_text_width(process_columns[i].heading);
		draw_column(area_take_left(&area, width), &process_columns[i], slice);
		if (i == order->column)
			canvas_fill(mark, STYLE_HEADING, '*');
		area_take_left(&area, GRID_GAP);
	}
	grid_draw_position(heading, STYLE_HEADING, slice);
}

static void draw_why_empty(struct area line, const struct model *model, const json_t *gpu)
{
	if (!model->health)
		canvas_text(&line, STYLE_FAINT, "the processes are not known");
	else if (!model->uses)
		canvas_printf(&line, STYLE_WARNING, "the processes are not known: %s",
			      model->trouble.message);
	else
		canvas_printf(&line, STYLE_FAINT, "no process is using %s GPU", gpu ? "this" : "a");
}

void process_list_draw(struct area area, const struct model *model, const json_t *gpu,
		       unsigned int order, int *first)
{
	const struct order *chosen = &orders[order % ARRAY_SIZE(orders)];
	json_t *rows = sort_rows(get_rows(model, gpu), chosen);
	struct area note = area_take_bottom(&area, model->hidden_processes > 0 && area.height > 2);

	if (!json_array_size(rows))
		draw_why_empty(area, model, gpu);
	else if (area.height > 1)
		draw_table(area, grid_slice(rows, first, area.height - 1), chosen);
	canvas_printf(&note, STYLE_FAINT, PROCESSES_HIDDEN_FORMAT, model->hidden_processes);
	json_decref(rows);
}
