#include "client/cli/export/slurm-devices.h"

#include "client/common/whole-node.h"
#include "proto/model/problem.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/log.h"

#include <stdio.h>
#include <stdlib.h>

static bool is_unsupported(const struct gpu *gpu)
{
	return json_is(gpu->json, "unusable_reason", PROBLEM_GPU_UNSUPPORTED);
}

static bool is_offered(const struct format_input *input, const struct gpu *gpu)
{
	return gpu->usable || (input->options->include_unsupported && is_unsupported(gpu));
}

static const char *message_of(const json_t *problem)
{
	const char *message = json_get_text(problem, "message");

	return message ? message : "see 'gpuinfo-cli health'";
}

static int refuse_unusable(const struct format_input *input, const struct gpu *gpu,
			   const char *harm, struct error *err)
{
	const char *reason = json_get_text(gpu->json, "unusable_reason");

	return error_set(err, -ENOTSUP, "%s. %s. Or keep amdgpu off that card%s", harm,
			 message_of(problems_find(input->inventory->problems, reason)),
			 is_unsupported(gpu)
				 ? "; or, if jobs bring a newer ROCm, offer it too with "
				   "--include-unsupported"
				 : "");
}

/*
 * The offered GPUs must be the first ones. ConstrainDevices does not help otherwise, because Slurm
 * never hides a device that gres.conf leaves out.
 */
static int count_offered(const struct format_input *input, size_t *count, struct error *err)
{
	const struct inventory *inventory = input->inventory;
	const struct gpu *gpus = inventory->gpus;
	size_t n = 0;

	while (n < inventory->gpu_count && is_offered(input, &gpus[n]))
		n++;
	for (size_t i = n; i < inventory->gpu_count; i++) {
		if (!is_offered(input, &gpus[i]))
			continue;
		error_format(err,
			     "jobs would get the wrong GPU, even with ConstrainDevices: "
			     "ROCR_VISIBLE_DEVICES counts the unusable GPU %zu, which comes before "
			     "GPU %zu",
			     n, i);
		return refuse_unusable(input, &gpus[n], err->message, err);
	}
	if (!n && inventory->gpu_count)
		return refuse_unusable(input, gpus, "no GPU is usable", err);
	*count = n;
	return 0;
}

static void warn_of_problems(const struct format_input *input)
{
	const char *host = input->cli->many_hosts ? input->inventory->hostname : NULL;
	const json_t *problem;
	size_t i;

	json_array_foreach(input->inventory->problems, i, problem)
		if (problem_is_error(problem) || json_object_get(problem, "gpus"))
			log_warning("%s%s%s", host ? host : "", host ? ": " : "",
				    message_of(problem));
}

static const char *mode_of(const struct gpu *gpu)
{
	const char *mode = json_get_text(gpu->json, "compute_partition_mode");

	return !json_object_get(gpu->json, "partition") ? "" : mode ? mode : "partition";
}

/* On a node that mixes partition modes, only the type can tell a partition from a whole GPU. */
static void name_type(const struct slurm_devices *devices, struct slurm_device *device)
{
	const char *processor = device->gpu->target.processor, *mode = mode_of(device->gpu);
	char text[2 * NAME_LENGTH_MAX];
	bool modes_differ = false;

	for (size_t i = 0; *mode && !modes_differ && i < devices->count; i++)
		modes_differ = !strcmp(devices->items[i].gpu->target.processor, processor) &&
			       strcasecmp(mode_of(devices->items[i].gpu), mode) != 0;
	snprintf(text, sizeof(text), "%s %s", processor, modes_differ ? mode : "");
	name_for_slurm(text, device->type);
}

static int name_types(struct slurm_devices *devices, struct error *err)
{
	for (size_t i = 0; i < devices->count; i++) {
		name_type(devices, &devices->items[i]);
		if (devices->items[i].gpu->render_minor < 0 || !*devices->items[i].type)
			return error_set(err, -ENOTSUP,
					 "GPU %zu has no %s, so Slurm cannot hand it out; see "
					 "'gpuinfo-cli query --long'",
					 i, *devices->items[i].type ? "render node" : "gfx target");
	}
	return 0;
}

/* Puts the devices in Slurm's order, by moving each to just after the last one of its type. */
static int group_by_type(struct slurm_devices *devices, bool may_reorder, struct error *err)
{
	struct slurm_device *items = devices->items;

	for (size_t i = 1; i < devices->count; i++) {
		struct slurm_device device = items[i];
		size_t place = i;

		while (place && strcmp(items[place - 1].type, device.type) != 0)
			place--;
		if (!place || place == i)
			continue;
		if (!may_reorder)
			return error_set(
				err, -ENOTSUP,
				"jobs would get the wrong GPU: Slurm numbers GPUs type by type, "
				"but GPU %zu (%s) lies between two of type %s. Set "
				"TaskPlugin=task/cgroup in slurm.conf and ConstrainDevices=yes in "
				"cgroup.conf, then pass --constrain-devices",
				place, items[place].type, device.type);
		memmove(items + place + 1, items + place, (i - place) * sizeof(*items));
		items[place] = device;
	}
	return 0;
}

int slurm_devices_list(const struct format_input *input, struct slurm_devices *out,
		       struct error *err)
{
	struct slurm_devices devices = { 0 };
	int r = whole_node_require_visible(input->inventory, err);

	if (r == 0)
		r = whole_node_require_driver(input->inventory, err);
	if (r == 0)
		r = count_offered(input, &devices.count, err);
	if (r < 0)
		return r;
	devices.items = xcalloc(devices.count, sizeof(*devices.items));
	for (size_t i = 0; i < devices.count; i++)
		devices.items[i].gpu = &input->inventory->gpus[i];
	r = name_types(&devices, err);
	if (r == 0)
		r = group_by_type(&devices, input->options->constrain_devices, err);
	if (r < 0) {
		free(devices.items);
		return r;
	}
	warn_of_problems(input);
	*out = devices;
	return 0;
}
