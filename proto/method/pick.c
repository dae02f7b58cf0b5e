#include "proto/rocm/pick.h"
#include "proto/method/method.h"
#include "proto/model/problem.h"
#include "proto/model/where.h"
#include "proto/rocm/view.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/wire/params.h"
#include "proto/wire/protocol.h"

#include <sys/param.h>

/* Why a GPU in the job's view is not picked. If several hold, the last one is given. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_TERMS,
	OBSTACLE_IN_USE,
	OBSTACLE_EXCLUDED,
	OBSTACLE_ERROR,
	OBSTACLE_COUNT,
};

static const char *const obstacle_phrases[OBSTACLE_COUNT] = {
	[OBSTACLE_TERMS] = "not fitting the terms",
	[OBSTACLE_IN_USE] = "in use",
	[OBSTACLE_EXCLUDED] = "excluded",
	[OBSTACLE_ERROR] = "with an error (see 'gpuinfo-cli health')",
};

struct picker {
	const struct live *live;
	struct view view;
	struct where where;
	json_int_t wanted;
	bool only_free;
	enum obstacle obstacles[GPUS_MAX]; /* by the GPU's index */
	struct candidate *candidates;
	size_t count;
};

/* Returns false if @index is not that of any GPU that a node could have. */
static bool add_obstacle(struct picker *picker, const json_t *index, enum obstacle obstacle)
{
	json_int_t i = json_is_integer(index) ? json_integer_value(index) : -1;

	if (i < 0 || i >= GPUS_MAX)
		return false;
	picker->obstacles[i] = MAX(picker->obstacles[i], obstacle);
	return true;
}

static int parse_exclude(struct picker *picker, const struct call *call, struct error *err)
{
	const json_t *exclude = params_get(call->params, "exclude"), *item;
	size_t i;

	if (exclude && !json_is_array(exclude))
		return error_set(err, -EINVAL, "'exclude' must be an array of GPU indices");
	json_array_foreach(exclude, i, item)
		if (!add_obstacle(picker, item, OBSTACLE_EXCLUDED))
			return error_set(err, -EINVAL, "exclude[%zu] is not a GPU's index", i);
	return 0;
}

static int parse(struct picker *picker, const struct call *call, struct error *err)
{
	int r = params_get_count(call->params, "count", &picker->wanted, err);

	if (r == 0 && !picker->wanted)
		r = error_set(err, -EINVAL, "give a count of 1 or more");
	if (r == 0)
		r = where_init(&picker->where, status_fields, call->params, err);
	if (r == 0)
		r = params_get_bool(call->params, "free", &picker->only_free, err);
	if (r == 0)
		r = parse_exclude(picker, call, err);
	if (r == 0 && where_uses_extra(&picker->where))
		r = live_require(call->live, err);
	if (r == 0)
		r = view_init(&picker->view, call->inventory, call->params, err);
	return r;
}

/* If it is not known who uses the GPUs, none of them can be called free. */
static int rule_out_used(struct picker *picker, struct error *err)
{
	const json_t *process, *gpu;
	bool is_known = picker->live && picker->live->processes;
	size_t i, j;

	if (!picker->live)
		return error_set(err, -ENODATA,
				 "a saved inventory does not say which GPUs are free");
	json_array_foreach(picker->live->processes, i, process) {
		const json_t *gpus = json_object_get(process, "gpus");

		is_known &= json_is_array(gpus);
		json_array_foreach(gpus, j, gpu)
			is_known &= add_obstacle(picker, json_object_get(gpu, "index"),
						 OBSTACLE_IN_USE);
	}
	if (!is_known)
		return error_set(
			err, -ENODATA,
			"it is not known which GPUs are free, since their processes cannot "
			"be read; see 'gpuinfo-cli ps'");
	return 0;
}

static void rule_out_faulty(struct picker *picker)
{
	const json_t *problem, *index;
	size_t i, j;

	json_array_foreach(picker->view.inventory->problems, i, problem)
		if (problem_is_error(problem))
			json_array_foreach(json_object_get(problem, "gpus"), j, index)
				add_obstacle(picker, index, OBSTACLE_ERROR);
}

static enum obstacle obstacle_of(const struct picker *picker, const struct gpu *gpu)
{
	struct gpu_values values = { picker->view.inventory->json, gpu->json, NULL };

	if (picker->obstacles[gpu->index])
		return picker->obstacles[gpu->index];
	if (where_uses_extra(&picker->where))
		values.extra = picker->live->readings(picker->live, gpu);
	return where_holds(&picker->where, &values) ? OBSTACLE_NONE : OBSTACLE_TERMS;
}

/* The position in @view of the first GPU that has the same target as @seen. */
static size_t first_with_target(const struct view *view, const struct view_gpu *seen)
{
	size_t i = 0;

	while (!target_equal(&view->gpus[i].target, &seen->target))
		i++;
	return i;
}

static void find_candidates(struct picker *picker)
{
	const struct view *view = &picker->view;

	picker->candidates = xcalloc(view->visible_count, sizeof(*picker->candidates));
	for (size_t i = 0; i < view->visible_count; i++) {
		const struct gpu *gpu = view->gpus[i].gpu;
		const char *hive = json_get_text(gpu->json, "xgmi_hive");

		if (obstacle_of(picker, gpu))
			continue;
		picker->candidates[picker->count++] = (struct candidate){
			.target = first_with_target(view, &view->gpus[i]),
			.physical = gpu->physical,
			.hive = hive ? strtoull(hive, NULL, 10) : 0,
			.numa_node = json_get_int(gpu->json, "numa_node", -1),
			.position = i,
		};
	}
}

static json_t *explain_refusal(const struct picker *picker)
{
	const struct view *view = &picker->view;
	size_t counts[OBSTACLE_COUNT] = { 0 };
	struct buffer list = { 0 };
	json_t *reason;

	if (!view->visible_count)
		return json_text(view->why_empty.message);
	if (picker->count == view->visible_count)
		return json_sprintf("%lld GPUs were asked for, but only %zu are usable and in view",
				    picker->wanted, view->visible_count);
	for (size_t i = 0; i < view->visible_count; i++)
		counts[obstacle_of(picker, view->gpus[i].gpu)]++;
	for (int obstacle = OBSTACLE_COUNT - 1; obstacle > OBSTACLE_NONE; obstacle--) {
		if (!counts[obstacle])
			continue;
		buffer_separate(&list, ", ");
		buffer_printf(&list, "%zu %s", counts[obstacle], obstacle_phrases[obstacle]);
	}
	reason = json_sprintf(
		"%lld GPUs were asked for, but only %zu of the %zu usable ones in view "
		"can be picked: %s",
		picker->wanted, picker->count, view->visible_count, buffer_text(&list));
	buffer_free(&list);
	return reason;
}

static void add_choice(const struct picker *picker, json_t *result)
{
	static const char *const keys[] = { "name",	  "uuid",	 "pci_address",
					    "partition",  "render_node", "numa_node",
					    "local_cpus", "xgmi_hive",	 NULL };
	struct buffer mask = { 0 };
	json_t *gpus = json_array();

	for (size_t i = 0; i < picker->count; i++) {
		const struct view_gpu *gpu = &picker->view.gpus[picker->candidates[i].position];

		if (!picker->candidates[i].chosen)
			continue;
		json_array_append_new(gpus, json_copy_members(view_new_entry(&picker->view, gpu),
							      gpu->gpu->json, keys));
		buffer_separate(&mask, ",");
		buffer_add_uint(&mask, gpu->rocr_index);
	}
	json_put(result, "gpus", gpus);
	json_put(result, "rocr_visible_devices", json_string(buffer_text(&mask)));
	buffer_free(&mask);
}

static json_t *make_result(struct picker *picker)
{
	json_t *result = inventory_new_result(picker->view.inventory);

	rule_out_faulty(picker);
	find_candidates(picker);
	if ((json_int_t)picker->count < picker->wanted) {
		json_put(result, "reason", explain_refusal(picker));
		json_put(result, "gpus", json_array());
	} else {
		pick_choose(picker->candidates, picker->count, (size_t)picker->wanted);
		add_choice(picker, result);
	}
	return result;
}

unsigned int method_pick_needs(const json_t *params)
{
	unsigned int needs = json_get_bool(params, "free") ? NEEDS_PROCESSES : 0;
	struct error ignored;
	struct where where;

	if (where_init(&where, status_fields, params, &ignored) == 0 && where_uses_extra(&where))
		needs |= NEEDS_READINGS;
	where_free(&where);
	return needs;
}

int method_pick(const struct call *call, json_t **result, struct error *err)
{
	struct picker picker = { .live = call->live };
	int r = parse(&picker, call, err);

	if (r == 0 && picker.only_free)
		r = rule_out_used(&picker, err);
	if (r == 0)
		*result = make_result(&picker);
	free(picker.candidates);
	view_free(&picker.view);
	where_free(&picker.where);
	return r;
}
