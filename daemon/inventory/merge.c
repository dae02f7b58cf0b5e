#include "daemon/inventory/merge.h"

#include "daemon/inventory/access.h"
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

bool merge_all_were_tried(const struct scan *scan, const json_t *tried)
{
	json_t *now = merge_list_tried(scan), *access;
	const char *identity;
	bool all = true;

	json_object_foreach(now, identity, access)
		all &= json_equal(access, json_object_get(tried, identity));
	json_decref(now);
	return all;
}

void merge_forget_absent(struct probe_results *results, const struct scan *scan)
{
	json_t *present = merge_list_tried(scan), *access;
	json_t *gpus = json_object_get(results->report, "gpus");
	const char *name;
	void *next;

	for (size_t i = json_array_size(gpus); i--;) {
		const json_t *gpu = json_array_get(gpus, i);
		char *identity = scan_identify(gpu);

		if (json_object_get(gpu, "kfd_node") && !json_object_get(present, identity))
			json_array_remove(gpus, i);
		free(identity);
	}
	json_object_foreach_safe(results->tried, next, name, access)
		if (!json_object_get(present, name))
			json_object_del(results->tried, name);
	json_decref(present);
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

/* For a GPU that could be used at the last probe. Its devices may have gone since. */
static const char *why_no_longer_usable(const struct scan *scan, size_t position,
					const struct probe_results *results)
{
	if (!scan->kfd.error && !scan->render_nodes[position].error)
		return NULL;
	if (scan->driver_in_flux)
		return PROBLEM_PROBE_PENDING;
	return scan->kfd.error && results->failure ? json_get_text(results->failure, "code")
						   : PROBLEM_RENDER_UNAVAILABLE;
}

/* The code of the problem, or NULL if it is usable. @known is what the runtime said of it. */
static const char *why_unusable(const struct scan *scan, size_t position, const json_t *known,
				const struct probe_results *results, const json_t *tried_access)
{
	int error = scan->render_nodes[position].error;
	/* Jobs then bring their own ROCm, so the driver's word is all that there is. */
	bool has_no_runtime =
		!results->report && json_is(results->failure, "code", PROBLEM_RUNTIME_NOT_FOUND);

	if (!json_object_get(json_array_get(scan->gpus, position), "pci_address"))
		return scan_is_withheld(scan, position) ? PROBLEM_RENDER_UNAVAILABLE
							: PROBLEM_KFD_NODE_UNREADABLE;
	if (json_get_bool(known, "usable") ||
	    (tried_access && (has_no_runtime || (scan->kfd.error && !known))))
		return why_no_longer_usable(scan, position, results);
	if (json_is(known, "unusable_reason", PROBLEM_GPU_UNSUPPORTED) ||
	    json_is(known, "unusable_reason", PROBLEM_GPU_NOT_VISIBLE) ||
	    (error && json_is(known, "unusable_reason", PROBLEM_RENDER_UNAVAILABLE)))
		return json_get_text(known, "unusable_reason");
	if (!tried_access || json_integer_value(tried_access) != access_state(scan, position))
		return PROBLEM_PROBE_PENDING;
	if (results->failure)
		return json_get_text(results->failure, "code");
	/* Otherwise it went away and came back while the probe ran. */
	return error ? PROBLEM_RENDER_UNAVAILABLE : PROBLEM_PROBE_PENDING;
}

static json_t *merge_gpu(const struct scan *scan, size_t position, const json_t *by_identity,
			 const struct probe_results *results)
{
	json_t *gpu = json_copy(json_array_get(scan->gpus, position));
	char *identity = scan_identify(gpu);
	const json_t *known = json_object_get(by_identity, identity);
	const char *reason = why_unusable(scan, position, known, results,
					  json_object_get(results->tried, identity));

	free(identity);
	json_put(gpu, "usable", json_boolean(!reason));
	json_put(gpu, "unusable_reason", json_string(reason));
	if (json_get_bool(known, "usable"))
		merge_add_runtime_facts(gpu, known);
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

static json_t *merge_gpus(const struct scan *scan, const struct probe_results *results)
{
	const json_t *reported = json_object_get(results->report, "gpus");
	json_t *by_identity = scan_index_by_identity(reported), *physical = json_object();
	json_t *gpus = json_array(), *gpu;
	size_t i;

	for (i = 0; i < json_array_size(scan->gpus); i++)
		append_gpu(gpus, physical, merge_gpu(scan, i, by_identity, results));
	/* Under WSL2 the runtime has GPUs and there is no KFD. */
	json_array_foreach(reported, i, gpu)
		if (!json_object_get(gpu, "kfd_node") && json_array_size(gpus) < GPUS_MAX)
			append_gpu(gpus, physical, json_copy(gpu));
	json_decref(by_identity);
	json_decref(physical);
	return gpus;
}

static void carry_list(json_t *inventory, const json_t *report, const char *key)
{
	json_t *list = json_array();

	json_array_extend(list, json_object_get(report, key));
	json_put(inventory, key, list);
}

json_t *merge_new_instance(void)
{
	uint64_t random = 0;

	if (getentropy(&random, sizeof(random)) < 0)
		abort();
	return json_sprintf("%016" PRIx64, random);
}

static json_t *make_inventory(const struct scan *scan, const struct probe_results *results,
			      json_t *instance)
{
	json_t *inventory = json_pack("{si sO si}", "schema", SCHEMA_VERSION, "instance", instance,
				      "generation", 1);
	json_t *gpus = merge_gpus(scan, results);
	struct utsname system = { 0 };

	uname(&system);
	json_put(inventory, "hostname", json_text(system.nodename));
	json_put(inventory, "runtime", json_incref(json_object_get(results->report, "runtime")));
	json_put(inventory, "driver", json_incref(scan->driver));
	json_put(inventory, "problems", diagnose(scan, results, gpus));
	carry_list(inventory, results->report, "cpus");
	carry_list(inventory, results->report, "other_agents");
	json_put(inventory, "links", links_resize(scan->links, json_array_size(gpus)));
	json_put(inventory, "gpus", gpus);
	return inventory;
}

/*
 * Without /dev/kfd nothing runs, whatever the last probe found. A render node's refusal is worded
 * here too, since the probe does not know whose rights it has.
 */
json_t *merge_inventory(const struct scan *scan, const struct probe_results *results,
			json_t *instance)
{
	bool was_refused = json_is(results->failure, "code", PROBLEM_RENDER_PERMISSION);
	json_t *refusal = was_refused ? access_check_all(scan) : access_check_kfd(scan), *inventory;
	struct probe_results current = *results;

	if (refusal)
		current.failure = refusal;
	inventory = make_inventory(scan, &current, instance);
	json_decref(refusal);
	return inventory;
}
