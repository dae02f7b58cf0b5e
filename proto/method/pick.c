#include "proto/rocm/pick.h"
#include "proto/method/method.h"
#include "proto/model/where.h"
#include "proto/rocm/view.h"
#include "proto/wire/params.h"
#include "proto/wire/protocol.h"

#include "proto/util/alloc.h"
#include "proto/util/json.h"

struct picker {
	struct view view;
	struct where where;
	json_int_t wanted;
	bool excluded[GPUS_MAX];
	size_t count;
	struct candidate *candidates;
};

static int parse_exclude(struct picker *picker, const struct call *call, struct error *err)
{
	const json_t *exclude = params_get(call->params, "exclude"), *item;
	size_t i;

	if (exclude && !json_is_array(exclude))
		return error_set(err, -EINVAL, "'exclude' must be an array of GPU indices");
	json_array_foreach(exclude, i, item) {
		json_int_t index = json_is_integer(item) ? json_integer_value(item) : -1;

		if (index < 0 || index >= GPUS_MAX)
			return error_set(err, -EINVAL, "exclude[%zu] is not a GPU's index", i);
		picker->excluded[index] = true;
	}
	return 0;
}

static int parse(struct picker *picker, const struct call *call, struct error *err)
{
	int r = params_get_count(call->params, "count", &picker->wanted, err);

	if (r == 0 && !picker->wanted)
		r = error_set(err, -EINVAL, "give a count of 1 or more");
	if (r == 0)
		r = where_parse(&picker->where, call->params, err);
	if (r == 0)
		r = parse_exclude(picker, call, err);
	if (r == 0)
		r = view_init(&picker->view, call->inventory, call->params, err);
	return r;
}

static void find_candidates(struct picker *picker)
{
	const struct view *view = &picker->view;

	picker->candidates = xcalloc(view->count, sizeof(*picker->candidates));
	for (size_t i = 0; i < view->count; i++) {
		const struct gpu *gpu = view->gpus[i].gpu;
		const char *hive = json_get_text(gpu->json, "xgmi_hive");

		if (picker->excluded[gpu->index] || view->gpus[i].known == SUPPORT_NO ||
		    !where_holds(&picker->where, gpu->json, NULL))
			continue;
		picker->candidates[picker->count++] = (struct candidate){
			.physical = gpu->physical,
			.hive = hive ? strtoull(hive, NULL, 10) : 0,
			.numa_node = json_get_int(gpu->json, "numa_node", -1),
			.position = i,
		};
	}
}

static void add_refusal(const struct picker *picker, json_t *result)
{
	const struct view *view = &picker->view;
	struct error reason;

	if (!view->count)
		reason = view->why_empty;
	else if (picker->count < view->count)
		error_format(
			&reason,
			"%lld GPUs were asked for, but only %zu of the %zu usable ones in view "
			"fit the terms and are not excluded",
			picker->wanted, picker->count, view->count);
	else
		error_format(&reason,
			     "%lld GPUs were asked for, but only %zu are usable and in view",
			     picker->wanted, view->count);
	json_put(result, "reason", json_text(reason.message));
	json_put(result, "gpus", json_array());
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

	find_candidates(picker);
	if ((json_int_t)picker->count < picker->wanted) {
		add_refusal(picker, result);
	} else {
		pick_choose(picker->candidates, picker->count, (size_t)picker->wanted);
		add_choice(picker, result);
	}
	return result;
}

int method_pick(const struct call *call, json_t **result, struct error *err)
{
	struct picker picker = { 0 };
	int r = parse(&picker, call, err);

	if (r == 0)
		*result = make_result(&picker);
	free(picker.candidates);
	view_free(&picker.view);
	where_free(&picker.where);
	return r;
}
