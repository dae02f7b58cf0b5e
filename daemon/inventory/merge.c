#include "daemon/inventory/merge.h"

#include "daemon/inventory/diagnose.h"
#include "daemon/inventory/links.h"
#include "proto/model/field.h"
#include "proto/model/problem.h"
#include "proto/rocm/processor.h"
#include "proto/util/json.h"
#include "proto/wire/protocol.h"

#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

static json_int_t access_state(const struct scan *scan, size_t position)
{
	return scan->kfd.error * 1000 + scan->render_nodes[position].error;
}

json_t *merge_list_tried(const struct scan *scan)
{
	json_t *tried = json_object(), *gpu;
	size_t i;

	json_array_foreach(scan->gpus, i, gpu) {
		char *identity = scan_identify(gpu);

		json_put(tried, identity, json_integer(access_state(scan, i)));
		free(identity);
	}
	return tried;
}

static json_t *index_by_identity(const json_t *gpus)
{
	json_t *index = json_object(), *gpu;
	size_t i;

	json_array_foreach(gpus, i, gpu) {
		char *identity = scan_identify(gpu);

		if (json_object_get(gpu, "kfd_node"))
			json_object_set(index, identity, gpu);
		free(identity);
	}
	return index;
}

/* KFD renumbers its nodes when one goes, and the runtime's numbers follow. */
static void follow_renumbering(json_t *gpu, const json_t *known)
{
	static const char *const keys[] = { "hsa_node", "driver_node_id" };
	json_int_t node = json_get_int(gpu, "kfd_node", 0);
	json_int_t shift = node - json_get_int(known, "kfd_node", node);

	array_foreach(key, keys) {
		json_int_t number = json_get_int(gpu, *key, -1);

		if (number >= 0 && number + shift >= 0)
			json_put(gpu, *key, json_integer(number + shift));
	}
}

void merge_add_runtime_facts(json_t *gpu, const json_t *known)
{
	for (const struct field *field = gpu_fields; field->key; field++) {
		json_t *value = json_object_get(known, field->key);

		if (value && (field->flags & RUNTIME_WINS ||
			      (field->hsa.form && !json_object_get(gpu, field->key))))
			json_object_set(gpu, field->key, value);
	}
	follow_renumbering(gpu, known);
}

static const char *why_unusable(const struct scan *scan, size_t position, const json_t *known,
				const struct knowledge *knowledge, bool tried)
{
	const char *verdict = json_get_text(known, "unusable_reason");
	int error = scan->render_nodes[position].error;

	if (!json_object_get(json_array_get(scan->gpus, position), "pci_address"))
		return PROBLEM_KFD_NODE_UNREADABLE;
	if (json_is(known, "unusable_reason", PROBLEM_GPU_UNSUPPORTED) ||
	    json_is(known, "unusable_reason", PROBLEM_GPU_NOT_VISIBLE) ||
	    (error && json_is(known, "unusable_reason", PROBLEM_RENDER_UNAVAILABLE)))
		return verdict;
	if (!tried)
		return PROBLEM_PROBE_PENDING;
	if (knowledge->failure)
		return json_get_text(knowledge->failure, "code");
	/* Otherwise it went away and came back while the probe ran. */
	return error ? PROBLEM_RENDER_UNAVAILABLE : PROBLEM_PROBE_PENDING;
}

static json_t *merge_gpu(const struct scan *scan, size_t position, const json_t *by_identity,
			 const struct knowledge *knowledge)
{
	json_t *gpu = json_copy(json_array_get(scan->gpus, position));
	char *identity = scan_identify(gpu);
	const json_t *known = json_object_get(by_identity, identity);
	bool usable = json_get_bool(known, "usable");
	bool tried = json_get_int(knowledge->tried, identity, -1) == access_state(scan, position);

	free(identity);
	json_put(gpu, "usable", json_boolean(usable));
	if (usable)
		merge_add_runtime_facts(gpu, known);
	else
		json_put(gpu, "unusable_reason",
			 json_string(why_unusable(scan, position, known, knowledge, tried)));
	return gpu;
}

/* Older runtimes cannot say that a GPU is an APU's, so the processor counts too. */
static void settle_integrated(json_t *gpu)
{
	const char *name = json_get_text(gpu, "name");
	const json_t *properties = json_object_get(gpu, "memory_properties");

	if (json_has_text(properties, "apu") || (name && processor_has(name, INTEGRATED)))
		json_put(gpu, "integrated", json_true());
	else if (!json_object_get(gpu, "integrated") &&
		 (properties || (name && processor_by_name(name))))
		json_put(gpu, "integrated", json_false());
}

/* Takes @gpu's reference. @physical maps each physical GPU so far to its index. */
static void append_gpu(json_t *gpus, json_t *physical, json_t *gpu)
{
	const char *address = json_get_text(gpu, "pci_address");
	json_int_t next = (json_int_t)json_object_size(physical);
	json_t *key = address ? json_string(address) : json_sprintf("%lld", next);
	json_int_t index = json_get_int(physical, json_string_value(key), next);

	json_put(physical, json_string_value(key), json_integer(index));
	json_put(gpu, "physical_index", json_integer(index));
	json_put(gpu, "index", json_integer((json_int_t)json_array_size(gpus)));
	settle_integrated(gpu);
	json_array_append_new(gpus, fields_in_order(gpu_fields, gpu));
	json_decref(gpu);
	json_decref(key);
}

static json_t *merge_gpus(const struct scan *scan, const struct knowledge *knowledge)
{
	const json_t *earlier = json_object_get(knowledge->earlier, "gpus");
	json_t *by_identity = index_by_identity(earlier), *physical = json_object();
	json_t *gpus = json_array(), *gpu;
	size_t i;

	for (i = 0; i < json_array_size(scan->gpus); i++)
		append_gpu(gpus, physical, merge_gpu(scan, i, by_identity, knowledge));
	/* Under WSL2 the runtime has GPUs and there is no KFD. */
	json_array_foreach(earlier, i, gpu)
		if (!json_object_get(gpu, "kfd_node") && json_array_size(gpus) < GPUS_MAX)
			append_gpu(gpus, physical, json_copy(gpu));
	json_decref(by_identity);
	json_decref(physical);
	return gpus;
}

static void carry_list(json_t *inventory, const json_t *earlier, const char *key)
{
	json_t *list = json_array();

	json_array_extend(list, json_object_get(earlier, key));
	json_put(inventory, key, list);
}

json_t *merge_new_instance(void)
{
	uint64_t random = 0;

	if (getentropy(&random, sizeof(random)) < 0)
		abort();
	return json_sprintf("%016" PRIx64, random);
}

json_t *merge_inventory(const struct scan *scan, const struct knowledge *knowledge,
			json_t *instance)
{
	json_t *inventory = json_pack("{si sO si}", "schema", SCHEMA_VERSION, "instance", instance,
				      "generation", 1);
	json_t *gpus = merge_gpus(scan, knowledge);
	struct utsname system = { 0 };

	uname(&system);
	json_put(inventory, "hostname", json_text(system.nodename));
	json_put(inventory, "runtime", json_incref(json_object_get(knowledge->earlier, "runtime")));
	json_put(inventory, "driver", json_incref(scan->driver));
	json_put(inventory, "problems", diagnose(scan, knowledge, gpus));
	carry_list(inventory, knowledge->earlier, "cpus");
	carry_list(inventory, knowledge->earlier, "other_agents");
	json_put(inventory, "links", links_resize(scan->links, json_array_size(gpus)));
	json_put(inventory, "gpus", gpus);
	return inventory;
}
