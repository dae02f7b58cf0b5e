#include "proto/method/method.h"

#include "proto/util/json.h"

int method_topology(const struct call *call, json_t **result, struct error *err UNUSED)
{
	static const char *const keys[] = { "index",	  "pci_address", "partition", "numa_node",
					    "local_cpus", "xgmi_hive",	 NULL };
	const struct inventory *inventory = call->inventory;
	json_t *gpus = json_array();

	for (size_t i = 0; i < inventory->gpu_count; i++)
		json_array_append_new(
			gpus, json_copy_members(json_object(), inventory->gpus[i].json, keys));
	*result = inventory_new_result(inventory);
	json_put(*result, "gpus", gpus);
	json_put(*result, "links", json_incref(json_object_get(inventory->json, "links")));
	return 0;
}
