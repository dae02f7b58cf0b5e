#include "proto/method/method.h"
#include "proto/model/selection.h"
#include "proto/model/where.h"

#include "proto/util/json.h"

#include <errno.h>

struct status {
	const struct inventory *inventory;
	struct where where;
	struct selection selection;
};

static bool any_partition_holds(const struct status *status, const struct gpu *first,
				const json_t *readings)
{
	const struct inventory *inventory = status->inventory;

	for (const struct gpu *gpu = first; gpu < inventory->gpus + inventory->gpu_count; gpu++)
		if (gpu->physical == first->index &&
		    where_holds(&status->where, gpu->json, readings))
			return true;
	return false;
}

static json_t *describe_gpu(const struct status *status, const struct gpu *gpu,
			    const json_t *readings)
{
	static const char *const keys[] = { "index", "physical_index", "pci_address", NULL };
	json_t *entry;

	if (status->selection.given)
		return selection_apply(&status->selection, gpu->json, readings);
	entry = json_copy_members(json_object(), gpu->json, keys);
	for (const struct field *field = status_fields; field->key; field++)
		json_put(entry, field->key, json_incref(json_object_get(readings, field->key)));
	return entry;
}

static json_t *make_result(const struct status *status, const struct live *live)
{
	const struct inventory *inventory = status->inventory;
	json_t *result = inventory_new_result(inventory), *gpus = json_array();

	for (size_t i = 0; i < inventory->gpu_count; i++) {
		const struct gpu *gpu = &inventory->gpus[i];
		const json_t *readings = gpu->physical == i ? live->readings(live, gpu) : NULL;

		if (gpu->physical == i && any_partition_holds(status, gpu, readings))
			json_array_append_new(gpus, describe_gpu(status, gpu, readings));
	}
	json_put(result, "age_ms", json_integer(live->age_ms));
	json_put(result, "gpus", gpus);
	return result;
}

int method_status(const struct call *call, json_t **result, struct error *err)
{
	struct status status = { call->inventory, .where.extra = status_fields };
	int r = where_parse(&status.where, call->params, err);

	if (r == 0)
		r = selection_parse(&status.selection, status_fields, call->params, err);
	if (r == 0 && !call->live)
		r = error_set(err, -ENODATA, "a saved inventory has no live readings");
	if (r == 0)
		*result = make_result(&status, call->live);
	where_free(&status.where);
	return r;
}
