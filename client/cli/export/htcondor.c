/* What HTCondor's startd expects of the program that MACHINE_RESOURCE_INVENTORY_GPUs names. */
#include "client/cli/export/format.h"
#include "client/common/whole-node.h"
#include "proto/rocm/view.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

/* These have the names that HTCondor's own discovery uses, where it has the property at all. */
static const struct property {
	const char *name, *key;
	json_int_t unit; /* of a number */
} properties[] = {
	{ "GfxTarget", .key = "name" },
	{ "GfxTargetId", .key = "target_id" },
	{ "GfxFamily", .key = "generic_family" },
	{ "DeviceName", .key = "product_name" },
	{ "DevicePciBusId", .key = "pci_address" },
	/* HTCondor would make a CUDA_VISIBLE_DEVICES of a DeviceUuid, and HIP obeys that too. */
	{ "Uuid", .key = "uuid" },
	{ "GlobalMemoryMb", "vram_bytes", 1 << 20 },
	{ "ComputeUnits", "compute_units", 1 },
	{ "ClockMhz", "max_clock_mhz", 1 },
	{ "WarpSize", "wavefront_size", 1 },
	{ "ECCEnabled", .key = "sramecc" },
	{ "xNACK", .key = "xnack" },
	{ "ComputePartition", .key = "compute_partition_mode" },
	{ "MemoryPartition", .key = "memory_partition_mode" },
	{ "NumaNode", "numa_node", 1 },
};

/* HTCondor's old and new syntax read a backslash differently, so nothing is escaped. */
static void add_string(struct buffer *out, const char *text)
{
	size_t start;

	buffer_putc(out, '"');
	start = out->len;
	text_add_printable(out, text);
	for (size_t i = start; i < out->len; i++)
		if (out->data[i] == '"' || out->data[i] == '\\')
			out->data[i] = '_';
	buffer_putc(out, '"');
}

static void add_property(struct buffer *out, const struct property *property, const json_t *value)
{
	buffer_printf(out, " %s=", property->name);
	if (json_is_string(value))
		add_string(out, json_string_value(value));
	else if (property->unit)
		buffer_printf(out, "%lld", json_integer_value(value) / property->unit);
	else
		buffer_puts(out, json_is_true(value) ? "true" : "false");
	buffer_putc(out, ';');
}

static void add_gpu(struct buffer *out, const struct view_gpu *gpu)
{
	struct gfx_version version;

	buffer_printf(out, "GPU%u=[ id=\"%u\";", gpu->rocr_index, gpu->rocr_index);
	array_foreach(property, properties)
		if (json_object_get(gpu->gpu->json, property->key))
			add_property(out, property, json_object_get(gpu->gpu->json, property->key));
	/* Submit files test this with gpus_minimum_capability. */
	if (gfx_version_from_name(gpu->target.processor, &version))
		buffer_printf(out, " Capability=%u.%u;", version.major, version.minor);
	buffer_puts(out, " ]\n");
}

/*
 * A GPU's id is its number in ROCR_VISIBLE_DEVICES, so that the ids can be put there as they are.
 * The patterns with which HTCondor should strip a prefix from them have no effect in 23.9.
 */
static void add_gpus(struct buffer *out, const struct view *view)
{
	buffer_puts(out, "DetectedGPUs=");
	for (size_t i = 0; i < view->visible_count; i++)
		buffer_printf(out, "%s%u", i ? ", " : "\"", view->gpus[i].rocr_index);
	/* HTCondor would take a lone number for a count. */
	buffer_puts(out, view->visible_count == 1 ? "," : "");
	buffer_puts(out, view->visible_count ? "\"\n" : "0\n");
	for (size_t i = 0; i < view->visible_count; i++)
		add_gpu(out, &view->gpus[i]);
}

static int write_inventory(const struct format_input *input, struct buffer *out, struct error *err)
{
	struct view view;
	int r = whole_node_require_driver(input->inventory, err);

	if (r < 0)
		return r;
	r = view_init(&view, input->inventory, NULL, err);
	if (r == 0 && view.visible_count < input->inventory->gpu_count)
		log_warning("only %zu of the %zu GPUs can be offered; see 'gpuinfo-cli query'",
			    view.visible_count, input->inventory->gpu_count);
	if (r == 0)
		add_gpus(out, &view);
	view_free(&view);
	return r;
}

const struct format htcondor_format = {
	.name = "htcondor",
	.options = "",
	.write = write_inventory,
};
