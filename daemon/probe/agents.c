#include "daemon/probe/agents.h"

#include "daemon/probe/attribute.h"
#include "proto/rocm/target.h"
#include "proto/util/json.h"

#include <errno.h>

#define ISA_NAME_BYTES_MAX 4096
/* libdrm gives this name to any card that is not in its table. */
#define CATCH_ALL_NAME "AMD Radeon Graphics"

/* What the callback of one of the runtime's iterate functions needs. */
struct hsa_iteration {
	struct hsa *hsa;
	json_t *into;
	const char *step; /* what is being done, for the message if it fails */
};

static hsa_status_t on_isa(hsa_isa_t isa, void *data)
{
	struct hsa_iteration *iteration = data;
	char name[ISA_NAME_BYTES_MAX + 1] = "";
	uint32_t len = 0;
	hsa_status_t status = iteration->hsa->isa_get_info_alt(isa, HSA_ISA_INFO_NAME_LENGTH, &len);
	json_t *record;

	if (status == HSA_STATUS_SUCCESS)
		status = len < ISA_NAME_BYTES_MAX
				 ? iteration->hsa->isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name)
				 : HSA_STATUS_ERROR_INVALID_ISA_NAME;
	if (status != HSA_STATUS_SUCCESS)
		return status;
	record = json_pack("{so sb}", "name", json_text(name), "generic",
			   processor_is_generic(name));
	attributes_read(&(struct hsa_object){ iteration->hsa, OBJECT_ISA, isa.handle }, isa_fields,
			record);
	json_array_append_new(iteration->into, record);
	return HSA_STATUS_SUCCESS;
}

static hsa_status_t on_pool(hsa_amd_memory_pool_t pool, void *data)
{
	struct hsa_iteration *iteration = data;
	json_t *record = json_object();

	attributes_read(&(struct hsa_object){ iteration->hsa, OBJECT_POOL, pool.handle },
			pool_fields, record);
	json_array_append_new(iteration->into, record);
	return HSA_STATUS_SUCCESS;
}

static void read_pools(struct hsa *hsa, hsa_agent_t agent, json_t *record)
{
	struct hsa_iteration iteration = { hsa, json_array(), NULL };
	hsa_status_t status = HSA_STATUS_ERROR_INVALID_ARGUMENT;

	if (hsa->amd_agent_iterate_memory_pools && hsa->amd_memory_pool_get_info)
		status = hsa->amd_agent_iterate_memory_pools(agent, on_pool, &iteration);
	if (status == HSA_STATUS_SUCCESS)
		json_object_set(record, "memory_pools", iteration.into);
	else
		attribute_note_failure(hsa, "memory_pools", status);
	json_decref(iteration.into);
}

static void derive_from_isa(json_t *gpu, const json_t *isa)
{
	const char *name = json_get_text(isa, "name");
	char id[TARGET_ID_MAX];
	struct target target;
	struct error ignored;

	if (target_parse(name, strlen(name), &target, &ignored) < 0)
		return;
	if (json_get_bool(isa, "generic")) {
		json_put(gpu, "generic_family", json_string(target.processor));
	} else if (!json_object_get(gpu, "target_id")) {
		json_put(gpu, "target_id", json_string(target_format(&target, id)));
		json_put(gpu, "xnack",
			 target.xnack ? json_boolean(target.xnack == FEATURE_ON) : NULL);
		json_put(gpu, "sramecc",
			 target.sramecc ? json_boolean(target.sramecc == FEATURE_ON) : NULL);
	}
}

/* Adds the fields that follow from the attributes, and drops a name that says nothing. */
static void derive(json_t *gpu)
{
	json_int_t items = (uint32_t)(json_get_int(gpu, "wavefront_size", 0) & 0xffff) *
			   (json_get_int(gpu, "max_waves_per_cu", 0) & 0xffff);
	const json_t *isa;
	size_t i;

	if (json_is(gpu, "product_name", CATCH_ALL_NAME))
		json_object_del(gpu, "product_name");
	json_put(gpu, "max_workitems_per_cu", items ? json_integer(items) : NULL);
	json_array_foreach(json_object_get(gpu, "isas"), i, isa)
		derive_from_isa(gpu, isa);
}

static hsa_status_t read_agent(struct hsa *hsa, hsa_agent_t agent, bool is_gpu, json_t *record)
{
	struct hsa_iteration isas = { hsa, json_array(), NULL };
	hsa_status_t status = hsa->agent_iterate_isas(agent, on_isa, &isas);

	json_put(record, "isas", isas.into);
	attributes_read(
		&(struct hsa_object){ hsa, is_gpu ? OBJECT_GPU : OBJECT_OTHER_AGENT, agent.handle },
		gpu_fields, record);
	read_pools(hsa, agent, record);
	if (!is_gpu)
		return HSA_STATUS_SUCCESS;
	derive(record);
	return status;
}

static hsa_status_t on_agent(hsa_agent_t agent, void *data)
{
	struct hsa_iteration *iteration = data;
	hsa_device_type_t type;
	hsa_status_t status = iteration->hsa->agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
	const char *list;
	json_t *record;

	if (status != HSA_STATUS_SUCCESS) {
		iteration->step = "tell an agent's type";
		return status;
	}
	list = type == HSA_DEVICE_TYPE_GPU   ? "gpus"
	       : type == HSA_DEVICE_TYPE_CPU ? "cpus"
					     : "other_agents";
	record = json_object();
	status = read_agent(iteration->hsa, agent, type == HSA_DEVICE_TYPE_GPU, record);
	if (status != HSA_STATUS_SUCCESS)
		iteration->step = "list a GPU's ISAs";
	json_array_append_new(json_object_get(iteration->into, list),
			      fields_in_order(gpu_fields, record));
	json_decref(record);
	return status;
}

int agents_read(struct hsa *hsa, json_t *report, struct error *err)
{
	struct hsa_iteration iteration = { hsa, report, "list its agents" };
	hsa_status_t status;
	struct error room;

	json_put(report, "gpus", json_array());
	json_put(report, "cpus", json_array());
	json_put(report, "other_agents", json_array());
	status = hsa->iterate_agents(on_agent, &iteration);
	if (status == HSA_STATUS_SUCCESS)
		return 0;
	return error_set(err, -EIO, "the runtime failed to %s: %s; see dmesg, and try rocminfo",
			 iteration.step, hsa_describe(hsa, status, &room));
}
