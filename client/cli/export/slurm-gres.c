/* Slurm's gres.conf, with a line for each GPU. */
#include "client/cli/export/slurm-cores.h"
#include "client/cli/export/slurm-devices.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/wire/protocol.h"

#include <sys/param.h>

#define LINKS_MAX 1023 /* Slurm's GRES_MAX_LINK */

struct links {
	const json_t *matrix;
	unsigned int count_by_symbol[256];
};

/*
 * KFD gives a pair's total bandwidth, so the node's narrowest XGMI link counts as one. Between
 * partitioned GPUs it gives none, and all that is left is to rank the links by distance.
 */
static json_int_t count_links(const json_t *kinds, const json_t *kind)
{
	json_int_t narrowest = INT64_MAX, rank = 1;
	const json_t *other;
	size_t i;

	json_array_foreach(kinds, i, other) {
		if (!json_is(other, "type", "xgmi"))
			continue;
		narrowest = MIN(narrowest, json_get_int(other, "bandwidth_mb_s", 0));
		rank += json_get_int(other, "weight", 0) > json_get_int(kind, "weight", 0);
	}
	return narrowest > 0 ? json_get_int(kind, "bandwidth_mb_s", 0) / narrowest : rank;
}

static void read_links(const struct inventory *inventory, struct links *links)
{
	const json_t *json = json_object_get(inventory->json, "links");
	const json_t *kinds = json_object_get(json, "kinds"), *kind;
	size_t i;

	*links = (struct links){ .matrix = json_object_get(json, "matrix") };
	json_array_foreach(kinds, i, kind) {
		const char *symbol = json_get_text(kind, "symbol");
		json_int_t count;

		if (!symbol || !json_is(kind, "type", "xgmi") ||
		    links->count_by_symbol[(unsigned char)*symbol])
			continue;
		count = count_links(kinds, kind);
		links->count_by_symbol[(unsigned char)*symbol] =
			(unsigned int)MIN(count, LINKS_MAX);
	}
}

static void add_links(const struct links *links, const struct slurm_devices *devices,
		      const struct gpu *gpu, struct buffer *out)
{
	const char *row = json_string_value(json_array_get(links->matrix, gpu->index));

	for (size_t i = 0; row && i < devices->count; i++) {
		const struct gpu *peer = devices->items[i].gpu;

		buffer_puts(out, i ? "," : " Links=");
		if (peer == gpu)
			buffer_puts(out, "-1");
		else
			buffer_add_uint(out,
					links->count_by_symbol[(unsigned char)row[peer->index]]);
	}
}

static void add_cores(const struct slurm_cores *cores, const struct gpu *gpu, struct buffer *out)
{
	const char *cpus = json_get_text(gpu->json, "local_cpus");
	struct range range;

	if (cpus && slurm_cores_find(cores, cpus, &range))
		buffer_printf(out, " Cores=%u-%u", range.first, range.last);
	else
		log_warning("GPU %u is not near one socket in particular, so it has no Cores",
			    gpu->index);
}

static void add_lines(const struct inventory *inventory, const struct slurm_devices *devices,
		      const struct slurm_cores *cores, struct buffer *out)
{
	struct links links;

	read_links(inventory, &links);
	/* Autodetection would drop each GPU whose Type or Links it does not agree with. */
	if (devices->count)
		buffer_puts(out, "AutoDetect=off\n");
	for (size_t i = 0; i < devices->count; i++) {
		const struct slurm_device *device = &devices->items[i];

		buffer_printf(out, "Name=gpu Type=%s File=" RENDER_NODE_PREFIX "%d", device->type,
			      device->gpu->render_minor);
		if (cores)
			add_cores(cores, device->gpu, out);
		add_links(&links, devices, device->gpu, out);
		/* Otherwise Slurm sets CUDA_VISIBLE_DEVICES too, and HIP filters a second time. */
		buffer_puts(out, " Flags=amd_gpu_env\n");
	}
}

static int write_gres(const struct format_input *input, struct buffer *out, struct error *err)
{
	const char *unit = input->options->cores;
	struct slurm_devices devices = { 0 };
	struct slurm_cores *cores = NULL;
	int r;

	if (unit && input->cli->from)
		return error_set(err, -EINVAL,
				 "--cores reads the node's CPU layout, which a saved inventory "
				 "lacks; run it on the node, without --from");
	r = unit ? slurm_cores_read(unit, &cores, err) : 0;
	if (r == 0)
		r = slurm_devices_list(input, &devices, err);
	if (r == 0)
		add_lines(input->inventory, &devices, cores, out);
	free(devices.items);
	free(cores);
	return r;
}

const struct format slurm_gres_format = {
	.name = "slurm-gres",
	.options = SLURM_OPTIONS,
	.write = write_gres,
	.node_names = true,
	.fields = "local_cpus,compute_partition_mode",
};
