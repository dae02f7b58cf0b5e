#include "client/top/panel/header.h"

#include "proto/util/json.h"

#include <time.h>

static void draw_verdict(struct area *line, const json_t *health)
{
	const json_t *healthy = json_object_get(health, "healthy");
	size_t problems = json_array_size(json_object_get(health, "problems"));

	if (!healthy)
		canvas_text(line, STYLE_WARNING, "health unknown");
	else if (json_is_true(healthy))
		canvas_text(line, STYLE_GOOD, "healthy");
	else
		canvas_text(line, STYLE_ERROR, "UNHEALTHY");
	if (problems)
		canvas_printf(line, json_is_false(healthy) ? STYLE_ERROR : STYLE_WARNING,
			      ", %zu %s%s", problems, json_is_true(healthy) ? "warning" : "problem",
			      problems == 1 ? "" : "s");
}

static void draw_gpus(struct area *line, const json_t *gpus)
{
	const char *product = json_get_text(json_array_get(gpus, 0), "product_name");
	size_t count = json_array_size(gpus), partitions = 0, i;
	const json_t *gpu;

	json_array_foreach(gpus, i, gpu) {
		if (product && !json_is(gpu, "product_name", product))
			product = NULL;
		partitions += json_array_size(json_object_get(gpu, "partitions"));
	}
	if (product)
		canvas_printf(line, STYLE_PLAIN, "%zu x %s", count, product);
	else if (gpus)
		canvas_printf(line, STYLE_PLAIN, "%zu GPU%s", count, count == 1 ? "" : "s");
	if (partitions > count)
		canvas_printf(line, STYLE_PLAIN, ", %zu partitions", partitions);
}

static void draw_time(struct area *line, const struct model *model)
{
	time_t seconds = model->time_ms / 1000;
	struct tm parts = { 0 };
	char text[48];

	localtime_r(&seconds, &parts);
	strftime(text, sizeof(text), model->health ? " %T" : " no readings since %T", &parts);
	canvas_text_right(line, model->health ? STYLE_FAINT : STYLE_ERROR, text);
}

/* The parts are drawn in the order of their importance, since a narrow screen cuts off the last. */
void header_draw(struct area line, const struct model *model, const char *title)
{
	struct area name = { line.y, line.x, line.height, line.width / 3 };

	title = title ? title : json_string_value(model->hostname);
	canvas_printf(&name, STYLE_TITLE, " %s ", title ? title : "gpuinfo");
	area_take_left(&line, name.x - line.x + 1);
	draw_verdict(&line, model->health);
	if (model->time_ms)
		draw_time(&line, model);
	area_take_left(&line, 2);
	draw_gpus(&line, model->gpus);
}
