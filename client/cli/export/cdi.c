/* A spec of the Container Device Interface, by which container engines hand out GPUs by name. */
#include "client/cli/export/format.h"
#include "proto/model/problem.h"
#include "proto/util/json-tree.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"
#include "proto/wire/protocol.h"

#include <stdio.h>

/* The first version in which a name may start with a digit. Podman 4.3 reads no later one. */
#define CDI_VERSION "0.5.0"
#define CDI_KIND "amd.com/gpu"

/* The engine looks the numbers up at each start, since /dev/kfd's can change when amdgpu loads. */
static json_t *new_device_node(json_t *path)
{
	return json_pack("{so ss}", "path", path, "permissions", "rw");
}

/* @nodes has, under each device's name, the list of its device nodes. */
static void add_to_device(json_t *nodes, const char *name, const struct gpu *gpu)
{
	json_array_append_new(
		json_get_or_add(nodes, name, json_array),
		new_device_node(json_sprintf(RENDER_NODE_PREFIX "%d", gpu->render_minor)));
}

/* One device node that is missing would keep every container that names it from starting. */
static bool has_device_node(const struct gpu *gpu)
{
	return gpu->render_minor >= 0 &&
	       !json_is(gpu->json, "unusable_reason", PROBLEM_RENDER_UNAVAILABLE);
}

/* NULL unless it is well formed, and names no more than one card. */
static const char *uuid_of(const struct inventory *inventory, const struct gpu *gpu)
{
	const char *uuid = json_get_text(gpu->json, "uuid");
	const char *digits = uuid ? text_after(uuid, "GPU-") : NULL;

	if (!digits || !*digits || digits[strspn(digits, "0123456789abcdef")])
		return NULL;
	for (size_t i = 0; i < inventory->gpu_count; i++)
		if (inventory->gpus[i].physical != gpu->physical &&
		    json_is(inventory->gpus[i].json, "uuid", uuid))
			return NULL;
	return uuid;
}

static json_t *list_devices(const struct inventory *inventory)
{
	json_t *nodes = json_object(), *others = json_object(), *devices = json_array(), *list;
	const char *name;

	for (const struct gpu *gpu = inventory->gpus; gpu < inventory->gpus + inventory->gpu_count;
	     gpu++) {
		const char *uuid = uuid_of(inventory, gpu);
		char index[sizeof("4294967295")];

		if (!has_device_node(gpu)) {
			log_warning("GPU %u is left out, since it has no render node to hand out",
				    gpu->index);
			continue;
		}
		snprintf(index, sizeof(index), "%u", gpu->index);
		add_to_device(nodes, index, gpu);
		add_to_device(others, "all", gpu);
		if (uuid)
			add_to_device(others, uuid, gpu);
	}
	json_object_update_new(nodes, others);
	json_object_foreach(nodes, name, list)
		json_array_append_new(devices, json_pack("{ss s{sO}}", "name", name,
							 "containerEdits", "deviceNodes", list));
	json_decref(nodes);
	return devices;
}

static int write_spec(const struct format_input *input, struct buffer *out, struct error *err)
{
	json_t *devices = list_devices(input->inventory), *spec;
	char *text;

	if (!json_array_size(devices)) {
		json_decref(devices);
		return error_set(err, -ENOTSUP,
				 "a spec needs a device, and no GPU here has a render node; see "
				 "'gpuinfo-cli doctor'");
	}
	spec = json_pack("{ss ss s{s[o]} so}", "cdiVersion", CDI_VERSION, "kind", CDI_KIND,
			 "containerEdits", "deviceNodes", new_device_node(json_string(KFD_DEVICE)),
			 "devices", devices);
	text = json_dumps(spec, JSON_INDENT(2));
	buffer_printf(out, "%s\n", text);
	free(text);
	json_decref(spec);
	return 0;
}

const struct format cdi_format = {
	.name = "cdi",
	.options = "",
	.fields = "uuid",
	.write = write_spec,
};
