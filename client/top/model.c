#include "client/top/model.h"

#include "client/common/display.h"
#include "proto/util/alloc.h"
#include "proto/util/json-tree.h"
#include "proto/util/json.h"

#include <stdlib.h>

/* How late a round may be. The daemon itself waits half a second for a GPU that hangs. */
#define LATE_MS 3000

struct model *model_new(int64_t interval_ms)
{
	struct model *model = xcalloc(1, sizeof(*model));

	model->interval_ms = interval_ms;
	model->history = history_new(interval_ms);
	error_format(&model->trouble, "waiting for the first answer");
	return model;
}

static void replace(json_t **member, json_t *value)
{
	json_decref(*member);
	*member = value;
}

void model_free(struct model *model)
{
	if (!model)
		return;
	json_decref(model->gpus);
	json_decref(model->hostname);
	json_decref(model->health);
	json_decref(model->uses);
	history_free(model->history);
	free(model);
}

static void forget(struct model *model)
{
	static const char *const names[] = { "index", "partitions", "pci_address", "product_name",
					     NULL };
	json_t *gpu;
	size_t i;

	json_array_foreach(model->gpus, i, gpu)
		json_array_set_new(model->gpus, i, json_copy_members(json_object(), gpu, names));
	replace(&model->health, NULL);
	replace(&model->uses, NULL);
	model->hidden_processes = 0;
}

/* @cards has the GPUs by their PCI addresses. */
static void attach(json_t *cards, const char *pci_address, const char *list, json_t *item)
{
	json_t *gpu = pci_address ? json_object_get(cards, pci_address) : NULL;

	if (gpu)
		json_array_append(json_get_or_add(gpu, list, json_array), item);
}

static void attach_problems_and_uses(struct model *model)
{
	json_t *cards = json_object(), *item, *address;
	size_t i, n;

	json_array_foreach(model->gpus, i, item)
		json_object_set(cards, json_get_text(item, "pci_address"), item);
	json_array_foreach(json_object_get(model->health, "problems"), i, item)
		json_array_foreach(json_object_get(item, "pci_addresses"), n, address)
			attach(cards, json_string_value(address), "problems", item);
	json_array_foreach(model->uses, i, item)
		attach(cards, json_get_text(item, "pci_address"), "uses", item);
	json_decref(cards);
}

void model_update(struct model *model, const struct snapshot *snapshot)
{
	const json_t *processes = json_object_get(snapshot->processes, "processes");

	model->trouble = snapshot->error;
	if (snapshot->code < 0) {
		forget(model);
		return;
	}
	replace(&model->gpus, json_incref(json_object_get(snapshot->status, "gpus")));
	replace(&model->hostname, json_incref(json_object_get(snapshot->status, "hostname")));
	replace(&model->health, json_incref(snapshot->health));
	replace(&model->uses, processes ? display_rows_by_gpu(processes) : NULL);
	model->hidden_processes = json_get_int(snapshot->processes, "hidden", 0);
	model->time_ms = snapshot->time_ms;
	model->expires_ms = snapshot->asked_ms + model->interval_ms + LATE_MS;
	attach_problems_and_uses(model);
	history_add(model->history, snapshot->asked_ms, model->gpus);
}

int64_t model_expire(struct model *model, int64_t now_ms)
{
	if (model->health && now_ms < model->expires_ms)
		return model->expires_ms - now_ms;
	if (model->health) {
		forget(model);
		error_format(&model->trouble, "gpuinfod does not answer; waiting for it");
	}
	history_add(model->history, now_ms, NULL);
	return model->interval_ms;
}
