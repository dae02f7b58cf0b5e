#include "proto/model/inventory.h"

#include "proto/model/problem.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"
#include "proto/wire/protocol.h"

static int check_links(const json_t *links, size_t gpu_count, struct error *err)
{
	const json_t *matrix = json_object_get(links, "matrix"), *row;
	size_t i;

	if (links && json_array_size(matrix) != gpu_count)
		return error_set(err, -EBADMSG, "links.matrix has %zu rows for %zu GPUs",
				 json_array_size(matrix), gpu_count);
	json_array_foreach(matrix, i, row)
		if (strlen(json_string_value(row)) != gpu_count)
			return error_set(err, -EBADMSG, "links.matrix[%zu] has the wrong length",
					 i);
	return 0;
}

static int check_gpus(const json_t *gpus, struct error *err)
{
	const json_t *gpu;
	size_t i;

	if (json_array_size(gpus) > GPUS_MAX)
		return error_set(err, -EBADMSG, "it has more than %d GPUs", GPUS_MAX);
	json_array_foreach(gpus, i, gpu) {
		if (json_get_int(gpu, "index", -1) != (json_int_t)i)
			return error_set(err, -EBADMSG,
					 "gpus[%zu] does not have the index %zu, so this is not "
					 "the whole node",
					 i, i);
		if (!json_object_get(gpu, "usable"))
			return error_set(err, -EBADMSG, "gpus[%zu] lacks 'usable'", i);
	}
	return 0;
}

static int check(json_t *json, struct error *err)
{
	json_int_t schema = json_get_int(json, "schema", -1);
	const json_t *gpus = json_object_get(json, "gpus");
	int r;

	if (schema > SCHEMA_VERSION)
		return error_set(err, -EBADMSG, "it has schema %lld; upgrade gpuinfo to read that",
				 schema);
	if (schema != SCHEMA_VERSION && gpus)
		return error_set(err, -EBADMSG, "its 'schema' is not the whole number %d",
				 SCHEMA_VERSION);
	if (!gpus)
		return error_set(
			err, -EBADMSG,
			"it is not an inventory; save one with 'gpuinfo-cli query --json'");
	if (json_get_bool(json, "filtered"))
		return error_set(err, -EBADMSG,
				 "it is filtered, and so not a whole node; save 'gpuinfo-cli query "
				 "--json' without --where and --fields");
	if (!json_object_get(json, "hostname"))
		return error_set(err, -EBADMSG, "it lacks 'hostname'");
	r = fields_validate(inventory_fields, json, err);
	if (r == 0)
		r = check_gpus(gpus, err);
	if (r == 0)
		r = check_links(json_object_get(json, "links"), json_array_size(gpus), err);
	return r;
}

static void read_target(struct gpu *gpu)
{
	const char *id = json_get_text(gpu->json, "target_id");
	const char *name = json_get_text(gpu->json, "name");
	struct error ignored;

	if (id && target_parse(id, strlen(id), &gpu->target, &ignored) == 0)
		return;
	if (name && strlen(name) < PROCESSOR_NAME_MAX)
		memcpy(gpu->target.processor, name, strlen(name));
	if (json_object_get(gpu->json, "sramecc"))
		gpu->target.sramecc =
			json_get_bool(gpu->json, "sramecc") ? FEATURE_ON : FEATURE_OFF;
}

static void read_gpu(struct inventory *inventory, unsigned int index, const json_t *json)
{
	struct gpu *gpu = &inventory->gpus[index];
	const char *node = json_get_text(json, "render_node");
	const char *digits = node ? text_after(node, RENDER_NODE_PREFIX) : NULL;
	uint64_t minor;

	*gpu = (struct gpu){ json, index, json_get_bool(json, "usable"), .render_minor = -1,
			     .physical = index };
	read_target(gpu);
	if (digits && text_to_u64(digits, 10, &minor) && minor <= INT32_MAX)
		gpu->render_minor = (int)minor;
	if (!json_object_get(json, "partition"))
		return;
	for (unsigned int i = index; i-- && gpu->physical == index;)
		if (json_is(inventory->gpus[i].json, "pci_address",
			    json_get_text(json, "pci_address")))
			gpu->physical = inventory->gpus[i].physical;
}

int inventory_new(json_t *json, struct inventory **out, struct error *err)
{
	const json_t *gpus = json_object_get(json, "gpus");
	struct inventory *inventory;
	int r = check(json, err);

	if (r < 0) {
		json_decref(json);
		return r;
	}
	inventory = xmalloc(sizeof(*inventory));
	*inventory = (struct inventory){
		.json = json,
		.hostname = json_get_text(json, "hostname"),
		.problems = json_object_get(json, "problems"),
		.gpu_count = json_array_size(gpus),
		.gpus = xcalloc(json_array_size(gpus), sizeof(struct gpu)),
		.references = 1,
	};
	for (unsigned int i = 0; i < inventory->gpu_count; i++)
		read_gpu(inventory, i, json_array_get(gpus, i));
	*out = inventory;
	return 0;
}

struct inventory *inventory_new_own(json_t *json)
{
	struct inventory *inventory;
	struct error err;

	if (inventory_new(json, &inventory, &err) == 0)
		return inventory;
	log_error("cannot use the new inventory: %s", err.message);
	abort();
}

struct inventory *inventory_ref(struct inventory *inventory)
{
	inventory->references++;
	return inventory;
}

void inventory_unref(struct inventory *inventory)
{
	if (!inventory || --inventory->references)
		return;
	json_decref(inventory->json);
	free(inventory->gpus);
	free(inventory);
}

const char *const inventory_head_keys[] = { "schema", "instance", "generation", "hostname", NULL };

json_t *inventory_new_result(const struct inventory *inventory)
{
	return json_copy_members(json_object(), inventory->json, inventory_head_keys);
}

const struct gpu *inventory_find_card(const struct inventory *inventory, const char *pci_address)
{
	for (size_t i = 0; i < inventory->gpu_count; i++)
		if (json_is(inventory->gpus[i].json, "pci_address", pci_address))
			return &inventory->gpus[i];
	return NULL;
}

json_t *inventory_list_partitions(const struct inventory *inventory, const char *pci_address)
{
	const struct gpu *first = inventory_find_card(inventory, pci_address);
	json_t *indices = first ? json_array() : NULL;

	for (size_t i = 0; first && i < inventory->gpu_count; i++)
		if (inventory->gpus[i].physical == first->physical)
			json_array_append_new(indices, json_integer((json_int_t)i));
	return indices;
}

int inventory_resolve_card(const struct inventory *inventory, const json_t *gpu,
			   char pci_address[PCI_ADDRESS_MAX], struct error *err)
{
	const char *text = json_string_value(gpu);
	json_int_t index = json_integer_value(gpu);

	if (json_is_integer(gpu) && (index < 0 || index >= (json_int_t)inventory->gpu_count))
		return error_set(err, -EINVAL,
				 "there is no GPU %lld; name one that is gone by its PCI address",
				 index);
	if (json_is_integer(gpu))
		text = json_get_text(inventory->gpus[index].json, "pci_address");
	if (json_is_integer(gpu) && !text)
		return error_set(err, -EINVAL, "the PCI address of GPU %lld is not known", index);
	if (!text || !pci_address_parse(text, pci_address))
		return error_set(
			err, -EINVAL,
			"name a GPU by its index, or by a PCI address such as 0000:03:00.0");
	return 0;
}

bool chip_is_instinct(json_int_t chip_id)
{
	static const struct {
		int first, last;
	} ranges[] = {
		{ 0x6860, 0x6860 },			/* MI25 */
		{ 0x686c, 0x686c }, { 0x66a0, 0x66a1 }, /* MI50, MI60 */
		{ 0x7388, 0x7390 },			/* MI100 */
		{ 0x7408, 0x7410 },			/* MI200 */
		{ 0x74a0, 0x74bf },			/* MI300 */
		{ 0x75a0, 0x75bf },			/* MI350 */
	};

	array_foreach(range, ranges)
		if (chip_id >= range->first && chip_id <= range->last)
			return true;
	return false;
}

bool gpu_is_hidden(const json_t *gpu)
{
	return json_is(gpu, "unusable_reason", PROBLEM_RENDER_UNAVAILABLE) &&
	       !json_object_get(gpu, "pci_address");
}

bool inventory_is_pending(const struct inventory *inventory)
{
	return problems_find(inventory->problems, PROBLEM_PROBE_PENDING) != NULL;
}

int inventory_require_known(const struct inventory *inventory, struct error *err)
{
	const json_t *cause = problems_find(inventory->problems, PROBLEM_PROBE_PENDING);
	const char *message;

	for (size_t i = 0; !cause && i < inventory->gpu_count; i++) {
		const char *reason = json_get_text(inventory->gpus[i].json, "unusable_reason");

		if (problem_has_trait(reason, IS_PROBE_FAILURE))
			cause = problems_find(inventory->problems, reason);
	}
	if (!cause && !inventory->gpu_count)
		cause = problems_find(inventory->problems, PROBLEM_SYSFS_UNREADABLE);
	if (!cause)
		return 0;
	message = json_get_text(cause, "message");
	return error_set(err, -ENODATA, "the GPUs are not known: %s", message ? message : "");
}
