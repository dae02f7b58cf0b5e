#include "proto/method/method.h"
#include "proto/model/inventory-text.h"

#include "proto/util/json.h"

int method_topology(const struct call *call, struct buffer *out, struct error *err UNUSED)
{
	static const char *const keys[] = { "index",	  "pci_address", "partition", "numa_node",
					    "local_cpus", "xgmi_hive",	 NULL };
	const struct inventory *inventory = call->inventory;

	inventory_write_head(inventory, out);
	buffer_puts(out, ",\"gpus\":[");
	for (size_t i = 0; i < inventory->gpu_count; i++) {
		buffer_add_json_comma(out);
		buffer_putc(out, '{');
		inventory_write_keys(&inventory->gpus[i], keys, out);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
	buffer_add_json_member(out, "links", json_object_get(inventory->json, "links"));
	buffer_putc(out, '}');
	return 0;
}
