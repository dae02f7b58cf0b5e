/* Gres= and Features=, for a node's line in slurm.conf or for "slurmd -Z --conf". */
#include "client/cli/export/slurm-devices.h"
#include "proto/util/json.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void write_gres(const struct slurm_devices *devices, struct buffer *out)
{
	const struct slurm_device *items = devices->items;

	for (size_t first = 0, end = 1; first < devices->count; first = end++) {
		while (end < devices->count && !strcmp(items[first].type, items[end].type))
			end++;
		buffer_printf(out, "%sgpu:%s:%zu", first ? "," : "Gres=", items[first].type,
			      end - first);
	}
}

/* @features is an object used as an ordered set. */
static PRINTF(2) void add_feature(json_t *features, const char *format, ...)
{
	char text[256], name[NAME_LENGTH_MAX + 1];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (*name_for_slurm(text, name))
		json_put(features, name, json_true());
}

static void collect_features(json_t *features, const struct gpu *gpu)
{
	static const char *const keys[] = { "generic_family", "product_name",
					    "compute_partition_mode", "memory_partition_mode" };
	const struct target *target = &gpu->target;

	add_feature(features, "%s", target->processor);
	if (target->sramecc)
		add_feature(features, "%s_sramecc_%s", target->processor,
			    target->sramecc == FEATURE_ON ? "on" : "off");
	if (target->xnack)
		add_feature(features, "%s_xnack_%s", target->processor,
			    target->xnack == FEATURE_ON ? "on" : "off");
	array_foreach(key, keys)
		if (json_get_text(gpu->json, *key))
			add_feature(features, "%s", json_get_text(gpu->json, *key));
	if (json_object_get(gpu->json, "vram_gib"))
		add_feature(features, "vram_%lldg", json_get_int(gpu->json, "vram_gib", 0));
	if (json_get_int(gpu->json, "xgmi_peers", 0))
		add_feature(features, "xgmi");
}

static void write_features(const struct slurm_devices *devices, struct buffer *out)
{
	json_t *features = json_object(), *value;
	const char *separator = " Features=", *name;

	for (size_t i = 0; i < devices->count; i++)
		collect_features(features, devices->items[i].gpu);
	json_object_foreach(features, name, value) {
		buffer_printf(out, "%s%s", separator, name);
		separator = ",";
	}
	json_decref(features);
}

static int write_node(const struct format_input *input, struct buffer *out, struct error *err)
{
	struct slurm_devices devices;
	int r = slurm_devices_list(input, &devices, err);

	if (r < 0)
		return r;
	if (devices.count) {
		write_gres(&devices, out);
		write_features(&devices, out);
		buffer_putc(out, '\n');
	}
	free(devices.items);
	return 0;
}

const struct format slurm_node_format = {
	.name = "slurm-node",
	.options = SLURM_OPTIONS,
	.write = write_node,
	.node_names = true,
	.fields = "generic_family,product_name,vram_gib,xgmi_peers,compute_partition_mode,"
		  "memory_partition_mode",
};
