#include "client/top/panel/problem-list.h"

#include "client/common/display.h"
#include "client/common/paragraph.h"
#include "client/top/grid.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#define INDENT 4

enum style problem_list_style(const json_t *problems)
{
	if (problems_find_error(problems))
		return STYLE_ERROR;
	return json_array_size(problems) ? STYLE_WARNING : STYLE_PLAIN;
}

static void add_rows(json_t *rows, enum style style, const char *text, bool fold)
{
	struct buffer lines = { 0 };
	const char *cursor, *line;
	size_t len;

	if (fold)
		paragraph_add(&lines, "", text, INDENT);
	else
		text_add_printable(&lines, text);
	cursor = buffer_text(&lines);
	while ((line = text_next_word(&cursor, "\n", &len)))
		json_array_append_new(
			rows, json_pack("{so si}", "text", json_textn(line, len), "style", style));
	buffer_free(&lines);
}

/* Returns a new array of rows, each with its "text" and "style". */
static json_t *make_rows(const struct model *model, const json_t *gpu, bool fold)
{
	const char *reason = json_get_text(model->health, "reason");
	json_t *rows = json_array(), *problem;
	struct error line;
	size_t i;

	if (!model->health)
		add_rows(rows, model->time_ms ? STYLE_ERROR : STYLE_PLAIN, model->trouble.message,
			 fold);
	json_array_foreach(json_object_get(gpu ? gpu : model->health, "problems"), i, problem) {
		add_rows(rows, problem_is_error(problem) ? STYLE_ERROR : STYLE_WARNING,
			 display_format_problem(problem, &line), fold);
		if (reason && json_is(problem, "message", reason))
			reason = NULL;
	}
	if (reason)
		add_rows(rows, STYLE_WARNING, reason, fold);
	return rows;
}

static void draw_rows(struct area *area, struct slice slice)
{
	for (int i = 0; i < slice.count; i++) {
		const json_t *row = slice_get(slice, i);
		struct area line = area_take_top(area, 1);

		canvas_text(&line, (enum style)json_get_int(row, "style", STYLE_PLAIN),
			    json_get_text(row, "text"));
	}
}

void problem_list_draw(struct area area, const struct model *model, int *first)
{
	json_t *rows = make_rows(model, NULL, true);
	struct area last = area_take_bottom(&area, 1);
	struct slice slice = grid_slice(rows, first, area.height);

	if (!json_array_size(rows))
		canvas_text(&area, STYLE_FAINT, "no problem stands");
	draw_rows(&area, slice);
	grid_draw_position(last, STYLE_FAINT, slice);
	json_decref(rows);
}

void problem_list_draw_brief(struct area *area, int height, const struct model *model,
			     const json_t *gpu)
{
	json_t *rows = make_rows(model, gpu, true);
	struct area line;
	int count;

	if ((int)json_array_size(rows) > height) {
		json_decref(rows);
		rows = make_rows(model, gpu, false);
	}
	count = (int)json_array_size(rows);
	draw_rows(area, (struct slice){ rows, 0, count > height ? height - 1 : count });
	if (count > height) {
		line = area_take_top(area, 1);
		canvas_printf(&line, STYLE_PLAIN, "and %d more on the page Problems",
			      count - height + 1);
	}
	json_decref(rows);
}
