#include "client/compat/agents.h"

#include "client/common/source.h"
#include "proto/rocm/view.h"
#include "proto/util/json.h"
#include "proto/util/log.h"

#include <stdio.h>

/* All ISAs of a GPU have the same limits, so a new one is @model under another name. */
static void add_isa(json_t *isas, const json_t *model, const struct target *target)
{
	json_t *isa = model ? json_copy((json_t *)model) : json_object();
	char id[TARGET_ID_MAX];

	json_put(isa, "name", json_sprintf(ISA_PREFIX "%s", target_format(target, id)));
	json_array_append_new(isas, isa);
}

/* For a GPU whose target the environment has changed, or that no runtime has described. */
static json_t *make_isas(const struct view *view, const struct view_gpu *gpu)
{
	const json_t *model = json_array_get(json_object_get(gpu->gpu->json, "isas"), 0);
	const struct processor *processor = processor_by_name(gpu->target.processor);
	struct target family = gpu->target;
	json_t *isas = json_array();

	add_isa(isas, model, &gpu->target);
	if (!processor || !processor->generic || !view->runtime.generic_targets)
		return isas;
	snprintf(family.processor, sizeof(family.processor), "%s", processor->generic);
	if (!processor_has(family.processor, HAS_SRAMECC))
		family.sramecc = FEATURE_UNSTATED;
	add_isa(isas, model, &family);
	return isas;
}

static json_t *make_agent(const struct view *view, const struct view_gpu *gpu)
{
	json_t *agent = json_copy((json_t *)gpu->gpu->json);
	json_int_t node = json_get_int(agent, "kfd_node", -1);

	json_put(agent, "name", json_text(gpu->target.processor));
	json_put(agent, "device_type", json_string("gpu"));
	if (!json_object_get(agent, "features"))
		json_put(agent, "features", json_pack("[s]", "kernel_dispatch"));
	if (!json_object_get(agent, "isas") || !target_equal(&gpu->target, &gpu->gpu->target))
		json_put(agent, "isas", make_isas(view, gpu));
	/* The runtime numbers only the nodes that it can open. */
	if (node >= 0) {
		node -= gpu->gpu->index - gpu->rocr_index;
		json_put(agent, "hsa_node", json_integer(node));
		json_put(agent, "driver_node_id", json_integer(node));
	}
	return agent;
}

/* The view has HIP's order, in which the GPUs that only the HSA runtime knows come last. */
static void add_gpus(json_t *agents, const struct view *view)
{
	for (size_t i = 0; i < view->opened_count; i++)
		for (size_t j = 0; j < view->count; j++)
			if (view->gpus[j].gpu == view->opened[i].gpu)
				json_array_append_new(agents, make_agent(view, &view->gpus[j]));
}

/* One xnack mode holds for the whole process, so any GPU that has the setting tells it. */
static json_t *make_runtime(const struct view *view)
{
	json_t *runtime = json_copy(json_object_get(view->inventory->json, "runtime"));

	for (size_t i = 0; json_object_get(runtime, "xnack_enabled") && i < view->count; i++)
		if (view->gpus[i].target.xnack)
			json_put(runtime, "xnack_enabled",
				 json_boolean(view->gpus[i].target.xnack == FEATURE_ON));
	return runtime;
}

static json_t *make_node(const struct view *view)
{
	const json_t *inventory = view->inventory->json;
	json_t *node = json_object(), *agents = json_array();

	json_array_extend(agents, json_object_get(inventory, "cpus"));
	add_gpus(agents, view);
	json_array_extend(agents, json_object_get(inventory, "other_agents"));
	json_put(node, "driver", json_incref(json_object_get(inventory, "driver")));
	json_put(node, "runtime", make_runtime(view));
	json_put(node, "agents", agents);
	return node;
}

/* It starts if masks hide all GPUs, but not with a refused device or a malformed override. */
static bool runtime_starts(const struct view *view)
{
	const json_t *forbidden = json_object_get(view->job.caller, "forbidden_render_nodes");
	const char *override = job_getenv(&view->job, "HSA_OVERRIDE_GFX_VERSION");
	struct gfx_version version;

	return view->count || (job_can_open_kfd(&view->job) && !json_array_size(forbidden) &&
			       (!override || override_parse(override, &version)));
}

static int describe(const struct inventory *inventory, json_t *params, json_t **out,
		    struct error *err)
{
	json_t *env = json_object_get(json_object_get(params, "caller"), "env");
	struct view view;
	int r;

	/* These are applied by HIP, on top of the HSA runtime. */
	json_object_del(env, "HIP_VISIBLE_DEVICES");
	json_object_del(env, "CUDA_VISIBLE_DEVICES");
	r = view_init(&view, inventory, params, err);
	if (r == 0 && !runtime_starts(&view))
		r = error_set(err, -ENODEV, "%s", view.why_empty.message);
	if (r == 0 && !view.count)
		log_error("%s", view.why_empty.message);
	if (r == 0)
		*out = make_node(&view);
	view_free(&view);
	return r;
}

int agents_fetch(const struct cli *cli, const char *fields, json_t **out)
{
	struct inventory *inventory = NULL;
	json_t *params = NULL;
	struct error err;
	int r = source_job_params(cli, &params, &err);

	if (r == 0)
		r = source_fetch_inventory(cli, fields, &inventory, &err);
	if (r == 0)
		r = describe(inventory, params, out, &err);
	if (r < 0)
		log_error("%s", err.message);
	inventory_unref(inventory);
	json_decref(params);
	return r;
}
