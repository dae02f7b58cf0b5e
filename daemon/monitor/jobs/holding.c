#include "daemon/monitor/jobs/holding.h"

#include "proto/model/problem.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <math.h>
#include <stdio.h>

static const char *const figure_keys[FIGURE_COUNT] = {
	[FIGURE_SECONDS] = "seconds",
	[FIGURE_PEAK_VRAM] = "peak_vram_bytes",
	[FIGURE_BUSY_SUM] = "busy_sum",
	[FIGURE_BUSY_COUNT] = "busy_count",
	[FIGURE_PEAK_BUSY] = "peak_busy_percent",
	[FIGURE_IDLE] = "idle_seconds",
	[FIGURE_ENERGY] = "energy_joules",
	[FIGURE_THROTTLED] = "throttled_seconds",
};

void holding_clear_sums(struct holding *holding)
{
	array_foreach(figure, holding->figures)
		*figure = NAN;
	holding->shared = false;
	json_decref(holding->problems);
	holding->problems = NULL;
}

struct holding *holding_new(const char *card, int partition)
{
	struct holding *holding = xcalloc(1, sizeof(*holding));

	snprintf(holding->card, sizeof(holding->card), "%s", card);
	holding->partition = partition;
	holding_clear_sums(holding);
	return holding;
}

static void add_to(double *sum, double value)
{
	if (!isnan(value))
		*sum = isnan(*sum) ? value : *sum + value;
}

static void raise_to(double *peak, double value)
{
	if (isnan(*peak) || value > *peak)
		*peak = value;
}

void holding_note_use(struct holding *holding, const json_t *use)
{
	const json_t *bytes = json_object_get(use, "vram_bytes");

	if (!holding->held)
		holding->vram_bytes = NAN;
	holding->held = true;
	holding->index = (unsigned int)json_get_int(use, "index", 0);
	add_to(&holding->vram_bytes, bytes ? json_number_value(bytes) : NAN);
}

void holding_add_figures(struct holding *holding, const struct interval *interval,
			 unsigned int partitions)
{
	double busy = interval_busy_percent(interval, holding->partition);
	double *figures = holding->figures;

	raise_to(&figures[FIGURE_PEAK_VRAM], holding->vram_bytes);
	raise_to(&figures[FIGURE_PEAK_BUSY], busy);
	add_to(&figures[FIGURE_BUSY_SUM], busy);
	add_to(&figures[FIGURE_BUSY_COUNT], isnan(busy) ? NAN : 1);
	if (!holding->held_before)
		return;
	add_to(&figures[FIGURE_SECONDS], interval->seconds);
	add_to(&figures[FIGURE_ENERGY], interval_energy_joules(interval) / partitions);
	add_to(&figures[FIGURE_THROTTLED], interval_throttled_seconds(interval));
	if (!isnan(busy))
		add_to(&figures[FIGURE_IDLE], busy == 0 ? interval->seconds : 0);
}

void holding_add_problems(struct holding *holding, const json_t *problems)
{
	const json_t *problem;
	size_t i;

	json_array_foreach(problems, i, problem) {
		if (!json_has_text(json_object_get(problem, "pci_addresses"), holding->card) ||
		    json_has_text(holding->problems, json_get_text(problem, "code")))
			continue;
		if (json_is(problem, "code", PROBLEM_PROBE_PENDING)) {
			holding->is_in_doubt = true;
			continue;
		}
		if (!holding->problems)
			holding->problems = json_array();
		json_array_append(holding->problems, json_object_get(problem, "code"));
	}
}

json_t *holding_describe(const struct holding *holding)
{
	json_t *gpu = json_pack("{si ss si sb sO*}", "index", (int)holding->index, "pci_address",
				holding->card, "partition", holding->partition, "shared",
				holding->shared, "problems", holding->problems);

	for (int i = 0; i < FIGURE_COUNT; i++)
		if (!isnan(holding->figures[i]))
			json_put(gpu, figure_keys[i], json_real(holding->figures[i]));
	return gpu;
}
