#include "proto/method/method.h"
#include "proto/model/inventory-text.h"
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

static void write_gpu(const struct status *status, const struct gpu *gpu, const json_t *readings,
		      struct buffer *out)
{
	static const char *const keys[] = { "index", "physical_index", "pci_address", NULL };
	const struct selection *selection = &status->selection;

	buffer_add_json_comma(out);
	buffer_putc(out, '{');
	if (!selection->given) {
		inventory_write_keys(gpu, keys, out);
		for (const struct field *field = status_fields; field->key; field++)
			buffer_add_json_member(out, field->key,
					       json_object_get(readings, field->key));
	}
	for (size_t i = 0; i < selection->count; i++) {
		const struct selected *item = &selection->items[i];

		selected_write(item, item->table == gpu_fields ? gpu->json : readings, out);
	}
	buffer_putc(out, '}');
}

static void write_result(const struct status *status, const struct live *live, struct buffer *out)
{
	const struct inventory *inventory = status->inventory;

	inventory_write_head(inventory, out);
	buffer_add_json_uint_member(out, "age_ms", (uint64_t)live->age_ms);
	buffer_puts(out, ",\"gpus\":[");
	for (size_t i = 0; i < inventory->gpu_count; i++) {
		const struct gpu *gpu = &inventory->gpus[i];
		const json_t *readings = gpu->physical == i ? live->readings(live, gpu) : NULL;

		if (gpu->physical == i && any_partition_holds(status, gpu, readings))
			write_gpu(status, gpu, readings, out);
	}
	buffer_puts(out, "]}");
}

int method_status(const struct call *call, struct buffer *out, struct error *err)
{
	struct status status = { call->inventory, .where.extra = status_fields };
	int r = where_parse(&status.where, call->params, err);

	if (r == 0)
		r = selection_parse(&status.selection, status_fields, call->params, err);
	if (r == 0 && !call->live)
		r = error_set(err, -ENODATA, "a saved inventory has no live readings");
	if (r == 0)
		write_result(&status, call->live, out);
	where_free(&status.where);
	return r;
}
