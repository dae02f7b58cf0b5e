#include "proto/method/method.h"
#include "proto/model/selection.h"
#include "proto/model/where.h"
#include "proto/rocm/view.h"
#include "proto/util/json.h"
#include "proto/wire/params.h"
#include "proto/wire/protocol.h"

struct status {
	const struct inventory *inventory;
	const struct live *live;
	struct where where;
	struct selection selection;
	bool has_caller;
	struct view view;      /* the caller's; empty without one */
	bool listed[GPUS_MAX]; /* by the index of a physical GPU's first partition */
};

static int parse(struct status *status, const json_t *params, struct error *err)
{
	int r = where_init(&status->where, status_fields, params, err);

	status->has_caller = params_get(params, "caller") != NULL;
	if (r == 0)
		r = selection_parse(&status->selection, status_fields, params, err);
	if (r == 0)
		r = live_require(status->live, err);
	if (r == 0 && status->has_caller)
		r = view_init(&status->view, status->inventory, params, err);
	return r;
}

static struct gpu_values values_of(const struct status *status, const struct gpu *gpu)
{
	return (struct gpu_values){ status->inventory->json, gpu->json,
				    status->live->readings(status->live, gpu) };
}

/* A physical GPU is listed if the terms hold for any of the partitions that are offered. */
static void offer(struct status *status, const struct gpu *gpu)
{
	struct gpu_values values = values_of(status, gpu);

	status->listed[gpu->physical] |= where_holds(&status->where, &values);
}

static json_t *describe_gpu(const struct status *status, const struct gpu *gpu)
{
	static const char *const keys[] = { "index", "physical_index", "pci_address", NULL };
	struct gpu_values values = values_of(status, gpu);
	json_t *entry;

	if (status->selection.given)
		return selection_apply(&status->selection, &values);
	entry = json_copy_members(json_object(), gpu->json, keys);
	for (const struct field *field = status_fields; field->key; field++)
		json_put(entry, field->key, json_incref(json_object_get(values.extra, field->key)));
	return entry;
}

static json_t *make_result(struct status *status)
{
	const struct inventory *inventory = status->inventory;
	const struct view *view = &status->view;
	json_t *result = inventory_new_result(inventory), *gpus = json_array();
	size_t hidden = 0;

	for (size_t i = 0; i < view->visible_count; i++)
		offer(status, view->gpus[i].gpu);
	for (size_t i = 0; !status->has_caller && i < inventory->gpu_count; i++)
		if (!gpu_is_hidden(inventory->gpus[i].json))
			offer(status, &inventory->gpus[i]);
		else
			hidden++;
	for (size_t i = 0; i < inventory->gpu_count; i++)
		if (status->listed[i])
			json_array_append_new(gpus, describe_gpu(status, &inventory->gpus[i]));
	json_put(result, "age_ms", json_integer(status->live->age_ms));
	if (status->has_caller && !view->visible_count)
		json_put(result, "reason", json_text(view->why_empty.message));
	if (hidden && hidden == inventory->gpu_count)
		json_put(result, "reason",
			 json_string("this container or job was given none of the node's GPUs"));
	json_put(result, "gpus", gpus);
	return result;
}

int method_status(const struct call *call, json_t **result, struct error *err)
{
	struct status status = { .inventory = call->inventory, .live = call->live };
	int r = parse(&status, call->params, err);

	if (r == 0)
		*result = make_result(&status);
	view_free(&status.view);
	where_free(&status.where);
	return r;
}
