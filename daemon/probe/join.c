#include "daemon/probe/join.h"

#include "daemon/inventory/kfd.h"
#include "daemon/inventory/merge.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"

/* Node numbers will not do: the runtime renumbers them around GPUs that it cannot open. */
static bool is_same_gpu(const json_t *agent, const json_t *gpu)
{
	if (json_object_get(agent, "gpu_id") && json_object_get(gpu, "gpu_id"))
		return json_get_int(agent, "gpu_id", 0) == json_get_int(gpu, "gpu_id", 0);
	return json_get_int(agent, "bdfid", -1) == json_get_int(gpu, "bdfid", -2) &&
	       (!json_object_get(agent, "pci_domain") ||
		json_get_int(agent, "pci_domain", 0) == json_get_int(gpu, "pci_domain", 0));
}

/* Removes the GPU's agent from @agents, and returns it. */
static json_t *take_agent(json_t *agents, const json_t *gpu)
{
	json_t *agent;
	size_t i;

	json_array_foreach(agents, i, agent) {
		if (is_same_gpu(agent, gpu)) {
			json_incref(agent);
			json_array_remove(agents, i);
			return agent;
		}
	}
	return NULL;
}

static const char *why_left_out(const json_t *gpu, const json_t *runtime)
{
	const char *name = json_get_text(gpu, "name");

	return name && json_has_text(json_object_get(runtime, "processors"), name)
		       ? PROBLEM_GPU_NOT_VISIBLE
		       : PROBLEM_GPU_UNSUPPORTED;
}

/* Without KFD, the sizes can only come from the memory pools. */
static void add_sizes(json_t *agent)
{
	const json_t *pool;
	size_t i;

	json_array_foreach(json_object_get(agent, "memory_pools"), i, pool) {
		json_int_t size = json_get_int(pool, "size_bytes", 0);

		if (size && json_is(pool, "segment", "group"))
			json_put(agent, "lds_bytes", json_integer(size));
		if (json_is(pool, "segment", "global") &&
		    size > json_get_int(agent, "vram_bytes", 0))
			kfd_set_memory(agent, (uint64_t)size);
	}
}

static json_t *join_one(const struct scan *scan, size_t position, json_t *agents,
			const json_t *runtime)
{
	json_t *gpu = json_copy(json_array_get(scan->gpus, position));
	json_t *agent = take_agent(agents, gpu);

	json_put(gpu, "usable", json_boolean(agent));
	if (agent)
		merge_add_runtime_facts(gpu, agent);
	else if (!scan->render_nodes[position].error)
		json_put(gpu, "unusable_reason", json_string(why_left_out(gpu, runtime)));
	json_decref(agent);
	return gpu;
}

json_t *join_gpus(const struct scan *scan, const json_t *agents, const json_t *runtime)
{
	json_t *gpus = json_array(), *left = json_copy((json_t *)agents), *agent;
	size_t i;

	for (i = 0; i < json_array_size(scan->gpus); i++)
		json_array_append_new(gpus, join_one(scan, i, left, runtime));
	/* An agent that the scan missed, or that came after it, would be listed twice by the next.
	 */
	if (json_array_size(left) &&
	    (scan->has_topology || scan->fingerprint != scan_fingerprint(SCAN_DEEP)))
		json_array_clear(left);
	json_array_foreach(left, i, agent) {
		json_put(agent, "usable", json_true());
		add_sizes(agent);
		json_array_append(gpus, agent);
	}
	json_decref(left);
	return gpus;
}
