#include "client/cli/doctor/situation.h"

#include "client/common/source.h"
#include "proto/model/problem.h"
#include "proto/rocm/kinship.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/wire/protocol.h"

#include <sys/stat.h>
#include <unistd.h>

static bool is_in_container(void)
{
	static const char *const files[] = { "/.dockerenv", "/run/.containerenv" };
	static const char *const variables[] = { "container", "KUBERNETES_SERVICE_HOST",
						 "APPTAINER_CONTAINER", "SINGULARITY_CONTAINER" };

	array_foreach(file, files)
		if (access(*file, F_OK) == 0)
			return true;
	array_foreach(variable, variables)
		if (getenv(*variable))
			return true;
	return false;
}

static void add_device(struct situation *situation, const char *path)
{
	struct device *device = &situation->devices[situation->device_count++];
	struct stat st;

	device->path = path;
	device->error = access(path, R_OK | W_OK) < 0 ? errno : 0;
	if (device->error && stat(path, &st) == 0) {
		device->group = st.st_gid;
		device->mode = st.st_mode;
	}
}

static void look_at_devices(struct situation *situation)
{
	const struct inventory *inventory = situation->inventory;

	situation->in_container = is_in_container();
	situation->in_wsl = !json_object_get(inventory->json, "driver") &&
			    (inventory->gpu_count || access(WSL_DEVICE, F_OK) == 0);
	situation->devices = xcalloc(inventory->gpu_count + 1, sizeof(*situation->devices));
	add_device(situation, situation->in_wsl ? WSL_DEVICE : KFD_DEVICE);
	for (size_t i = 0; i < inventory->gpu_count; i++)
		if (inventory->gpus[i].render_minor >= 0)
			add_device(situation,
				   json_get_text(inventory->gpus[i].json, "render_node"));
}

int situation_init(struct situation *situation, const struct cli *cli, const char *path,
		   struct error *err)
{
	int r;

	*situation = (struct situation){ .cli = cli, .path = path };
	r = source_job_params(cli, &situation->params, err);
	if (r == 0)
		r = source_fetch_inventory(cli, NULL, &situation->inventory, err);
	if (r < 0)
		return r;
	look_at_devices(situation);
	r = view_init(&situation->view, situation->inventory, situation->params, err);
	situation->has_view = r == 0;
	return r == -ENODATA ? 0 : r;
}

void situation_free(struct situation *situation)
{
	free(situation->devices);
	view_free(&situation->view);
	inventory_unref(situation->inventory);
	json_decref(situation->params);
}

size_t situation_count_render_nodes(const struct situation *situation, int error)
{
	size_t count = 0;

	for (size_t i = 1; i < situation->device_count; i++)
		count += situation->devices[i].error == error;
	return count;
}

bool situation_needs_other_rocm(const struct situation *situation)
{
	const struct view *view = &situation->view;

	/* The view keeps the GPUs that only HIP does not know, and puts them last. */
	if (view->count)
		return view->gpus[0].known == SUPPORT_NO;
	for (size_t i = 0; i < view->opened_count; i++)
		if (!json_is(view->opened[i].gpu->json, "unusable_reason", PROBLEM_GPU_UNSUPPORTED))
			return false;
	return view->opened_count;
}

json_t *list_indices(const struct view_gpu *gpus, size_t count)
{
	json_t *indices = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(indices, json_integer(gpus[i].gpu->index));
	return indices;
}

bool is_broken_by_override(const struct view_gpu *gpu)
{
	return gpu->overridden &&
	       kinship_of(gpu->target.processor, gpu->gpu->target.processor) == KINSHIP_FOREIGN;
}
