#include "client/top/panel/gpu-detail.h"

#include "client/common/status-columns.h"
#include "client/top/graph.h"
#include "client/top/grid.h"
#include "proto/util/json.h"

#include <sys/param.h>

/* Four charts stand side by side if each can be this wide, or if there is no room for two rows. */
#define CHART_WIDTH_GOOD 36
#define PARTITION_WIDTH 9

static void draw_name(struct area line, const json_t *gpu)
{
	static const char *const keys[] = { "product_name", "pci_address" };

	grid_draw_labelled(&line, &status_columns[STATUS_GPU], gpu);
	array_foreach(key, keys)
		if (json_get_text(gpu, *key))
			canvas_printf(&line, STYLE_PLAIN, "  %s", json_get_text(gpu, *key));
}

/* Draws the readings that have no chart. A graph of the throttling takes the rest of the row. */
static void draw_readings(struct area line, const struct history *history, const json_t *gpu)
{
	static const enum status_column shown[] = { STATUS_STATE, STATUS_CLOCK, STATUS_FAN,
						    STATUS_LINK, STATUS_ECC };
	json_t *rows = json_pack("[O]", gpu);
	struct area throttle;

	array_foreach(column, shown)
		if (grid_measure(&status_columns[*column], (struct slice){ rows, 0, 1 })) {
			grid_draw_labelled(&line, &status_columns[*column], gpu);
			area_take_left(&line, GRID_GAP);
		}
	json_decref(rows);
	throttle = area_take_left(&line, (int)strlen("THROTTLE thermal "));
	grid_draw_labelled(&throttle, graph_column(QUANTITY_THROTTLE), gpu);
	graph_draw(line, history, gpu, QUANTITY_THROTTLE);
}

static void draw_partitions(struct area *area, const json_t *gpu)
{
	const json_t *indices = json_object_get(gpu, "partitions");
	const json_t *loads = json_object_get(gpu, "partition_busy_percent");
	size_t count = MIN(json_array_size(indices), json_array_size(loads));
	struct area line = area_take_top(area, count > 1);

	canvas_text(&line, STYLE_PLAIN, "PARTS  ");
	for (size_t i = 0; i < count; i++) {
		struct area cell = area_take_left(&line, PARTITION_WIDTH);

		canvas_printf(&cell, STYLE_PLAIN,
			      "%lld:", json_integer_value(json_array_get(indices, i)));
		canvas_printf(&cell, STYLE_STRONG, "%lld%%",
			      json_integer_value(json_array_get(loads, i)));
	}
}

static void draw_charts(struct area area, const struct history *history, const json_t *gpu)
{
	static const enum quantity charted[] = { QUANTITY_BUSY, QUANTITY_MEMORY,
						 QUANTITY_TEMPERATURE, QUANTITY_POWER };
	bool one_row = area.width >= 4 * CHART_WIDTH_GOOD || area.height < 2 * CHART_HEIGHT_MIN + 2;
	const enum quantity *quantity = charted;

	for (int rows = one_row ? 1 : 2; rows > 0; rows--) {
		struct area row = area_take_top(&area, area.height / rows);

		for (int charts = one_row ? 4 : 2; charts > 0; charts--)
			graph_draw_chart(area_take_left(&row, row.width / charts), history, gpu,
					 *quantity++);
	}
}

void gpu_detail_draw(struct area area, const struct history *history, const json_t *gpu)
{
	draw_name(area_take_top(&area, 1), gpu);
	draw_readings(area_take_top(&area, 1), history, gpu);
	draw_partitions(&area, gpu);
	if (area.height >= CHART_HEIGHT_MIN)
		draw_charts(area, history, gpu);
}
