/* A feature file for the local source of Kubernetes' Node Feature Discovery. */
#include "client/cli/export/format.h"
#include "client/cli/export/names.h"
#include "client/common/source.h"
#include "proto/method/method.h"
#include "proto/util/json.h"

#include <stdio.h>

/* NFD refuses kubernetes.io's namespaces, but for its own and those under it. */
#define NAMESPACE "gpuinfo.feature.node.kubernetes.io/"
#define FILE_BYTES_MAX 65536 /* NFD ignores the whole of a longer file */

/* A set of GPUs has one of these labels only if all agree, so that a selector holds for each. */
static const struct trait {
	const char *label, *key;
} traits[] = {
	{ "family", "generic_family" },
	{ "sramecc", "sramecc" },
	{ "xnack", "xnack" },
	{ "product", "product_name" },
	{ "compute-partition", "compute_partition_mode" },
	{ "memory-partition", "memory_partition_mode" },
};

/* Usable GPUs: all of the node's, or one processor's. */
struct summary {
	json_int_t count, physical_count;
	json_int_t vram_gib; /* the least; -1 if any is unknown */
	const json_t *traits[ARRAY_SIZE(traits)];
};

static void summary_add(struct summary *summary, const struct gpu *gpu)
{
	json_int_t vram_gib = json_get_int(gpu->json, "vram_gib", -1);

	for (size_t i = 0; i < ARRAY_SIZE(traits); i++) {
		const json_t *value = json_object_get(gpu->json, traits[i].key);

		summary->traits[i] =
			!summary->count || json_equal(summary->traits[i], value) ? value : NULL;
	}
	if (!summary->count || vram_gib < summary->vram_gib)
		summary->vram_gib = vram_gib;
	summary->count++;
	summary->physical_count += gpu->physical == gpu->index;
}

/* @prefix may be empty. A value that has nothing valid in it is unknown, and so absent. */
static void add_label(struct buffer *out, const char *prefix, const char *name, const char *value)
{
	char valid[NAME_LENGTH_MAX + 1];

	if (value && *name_for_kubernetes(value, valid))
		buffer_printf(out, NAMESPACE "%s%s%s=%s\n", prefix, *prefix ? "." : "", name,
			      valid);
}

static void add_number(struct buffer *out, const char *prefix, const char *name, json_int_t number)
{
	char text[24];

	snprintf(text, sizeof(text), "%lld", number);
	add_label(out, prefix, name, text);
}

static const char *as_text(const json_t *value)
{
	if (json_is_boolean(value))
		return json_is_true(value) ? "true" : "false";
	return json_string_value(value);
}

static void add_summary(struct buffer *out, const char *prefix, const struct summary *summary)
{
	add_number(out, prefix, "count", summary->count);
	add_number(out, prefix, "physical-count", summary->physical_count);
	if (summary->count && summary->vram_gib >= 0)
		add_number(out, prefix, "vram-gib", summary->vram_gib);
	for (size_t i = 0; i < ARRAY_SIZE(traits); i++)
		add_label(out, prefix, traits[i].label, as_text(summary->traits[i]));
}

/* Maps each processor, as a valid name, to the indices of its usable GPUs. */
static json_t *sort_by_processor(const struct inventory *inventory, struct summary *all)
{
	json_t *processors = json_object();
	char name[NAME_LENGTH_MAX + 1];

	for (const struct gpu *gpu = inventory->gpus; gpu < inventory->gpus + inventory->gpu_count;
	     gpu++) {
		if (!gpu->usable)
			continue;
		summary_add(all, gpu);
		name_for_kubernetes(gpu->target.processor, name);
		if (!json_object_get(processors, name))
			json_put(processors, name, json_array());
		json_array_append_new(json_object_get(processors, name), json_integer(gpu->index));
	}
	return processors;
}

static void add_processor(struct buffer *out, const struct inventory *inventory, const char *name,
			  const json_t *indices)
{
	struct summary summary = { 0 };
	const json_t *index;
	size_t i;

	json_array_foreach(indices, i, index)
		summary_add(&summary, &inventory->gpus[json_integer_value(index)]);
	add_summary(out, name, &summary);
}

static void add_gpus(struct buffer *out, const struct inventory *inventory)
{
	struct summary all = { 0 };
	json_t *processors = sort_by_processor(inventory, &all), *indices;
	const char *name;

	if (json_object_size(processors) == 1)
		add_label(out, "", "target", json_object_iter_key(json_object_iter(processors)));
	if (all.count)
		add_label(out, "", "mixed", json_object_size(processors) > 1 ? "true" : "false");
	add_summary(out, "", &all);
	json_object_foreach(processors, name, indices)
		if (*name)
			add_processor(out, inventory, name, indices);
	json_decref(processors);
}

struct health {
	json_t *result;
	struct error *err;
};

static int on_health(struct cli *cli UNUSED, const struct answer *answer, void *data)
{
	struct health *health = data;

	if (answer->code < 0)
		error_format(health->err, "%s", answer->error.message);
	else
		health->result = json_incref(answer->result);
	return EXIT_YES;
}

/* The daemon knows more than the inventory does: ECC errors, and GPUs that do not answer. */
static json_t *ask_health(const struct subject *subject, struct error *err)
{
	json_t *params = json_pack("{sI}", "expect", (json_int_t)subject->options->expect);
	struct call call = { .inventory = subject->inventory, .params = params };
	struct health health = { .err = err };

	error_format(err, "the node's health is not known; try again shortly");
	if (!subject->cli->from)
		source_ask(subject->cli, "health", params, on_health, &health);
	else
		method_health(&call, &health.result, err);
	json_decref(params);
	return health.result;
}

static int write_nfd(const struct subject *subject, struct buffer *out, struct error *err)
{
	json_t *health = ask_health(subject, err);
	const char *healthy = as_text(json_object_get(health, "healthy"));

	add_label(out, "", "healthy", healthy);
	json_decref(health);
	if (!out->len)
		return -ENODATA;
	add_gpus(out, subject->inventory);
	if (out->len > FILE_BYTES_MAX)
		return error_set(err, -EREFUSED,
				 "the node has too many kinds of GPU: NFD ignores a file of more "
				 "than %d bytes",
				 FILE_BYTES_MAX);
	return 0;
}

const struct format nfd_format = {
	"nfd",
	"expect",
	.write = write_nfd,
	.fields = "generic_family,xnack,product_name,vram_gib,compute_partition_mode,"
		  "memory_partition_mode",
};
