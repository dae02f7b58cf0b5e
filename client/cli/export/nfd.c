/* A feature file for the local source of Kubernetes' Node Feature Discovery. */
#include "client/cli/export/format.h"
#include "client/cli/export/names.h"
#include "client/common/source.h"
#include "proto/util/json-tree.h"
#include "proto/util/json.h"
#include "proto/util/times.h"

#include <stdio.h>

/* Of the namespaces in kubernetes.io, NFD takes only its own and those under it. */
#define NAMESPACE "gpuinfo.feature.node.kubernetes.io/"
#define FILE_BYTES_MAX 65536 /* NFD ignores the whole of a longer file */

/* A set of GPUs has one of these labels only if all agree, so that a selector holds for each. */
static const struct shared_label {
	const char *label, *key;
} shared_labels[] = {
	{ "family", "generic_family" },
	{ "sramecc", "sramecc" },
	{ "xnack", "xnack" },
	{ "product", "product_name" },
	{ "compute-partition", "compute_partition_mode" },
	{ "memory-partition", "memory_partition_mode" },
};

/* What a set of usable GPUs has in common: all of the node's, or one processor's. */
struct gpu_summary {
	json_int_t count, physical_count;
	json_int_t vram_gib; /* the least; -1 if any is unknown */
	const json_t *values[ARRAY_SIZE(shared_labels)];
};

static void summary_add(struct gpu_summary *summary, const struct gpu *gpu)
{
	json_int_t vram_gib = json_get_int(gpu->json, "vram_gib", -1);

	for (size_t i = 0; i < ARRAY_SIZE(shared_labels); i++) {
		const json_t *value = json_object_get(gpu->json, shared_labels[i].key);

		summary->values[i] =
			!summary->count || json_equal(summary->values[i], value) ? value : NULL;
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

static void add_summary(struct buffer *out, const char *prefix, const struct gpu_summary *summary)
{
	add_number(out, prefix, "count", summary->count);
	add_number(out, prefix, "physical-count", summary->physical_count);
	if (summary->count && summary->vram_gib >= 0)
		add_number(out, prefix, "vram-gib", summary->vram_gib);
	for (size_t i = 0; i < ARRAY_SIZE(shared_labels); i++)
		add_label(out, prefix, shared_labels[i].label, as_text(summary->values[i]));
}

/* Maps each processor, as a valid name, to the indices of its usable GPUs. */
static json_t *sort_by_processor(const struct inventory *inventory, struct gpu_summary *all)
{
	json_t *processors = json_object();
	char name[NAME_LENGTH_MAX + 1];

	for (const struct gpu *gpu = inventory->gpus; gpu < inventory->gpus + inventory->gpu_count;
	     gpu++) {
		if (!gpu->usable)
			continue;
		summary_add(all, gpu);
		name_for_kubernetes(gpu->target.processor, name);
		json_array_append_new(json_get_or_add(processors, name, json_array),
				      json_integer(gpu->index));
	}
	return processors;
}

static void add_processor(struct buffer *out, const struct inventory *inventory, const char *name,
			  const json_t *indices)
{
	struct gpu_summary summary = { 0 };
	const json_t *index;
	size_t i;

	json_array_foreach(indices, i, index)
		summary_add(&summary, &inventory->gpus[json_integer_value(index)]);
	add_summary(out, name, &summary);
}

static void add_gpus(struct buffer *out, const struct inventory *inventory)
{
	struct gpu_summary all = { 0 };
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

static int write_nfd(const struct format_input *input, struct buffer *out, struct error *err)
{
	json_int_t expect = input->options->expect;
	json_t *params = expect ? json_pack("{sI}", "expect", expect) : NULL, *health = NULL;
	int r = source_ask_host(input->cli, input->inventory, "health", params, &health, err);
	const char *reason = json_get_text(health, "reason");

	/* A saved inventory may hold no verdict, and then it gives only the other labels. */
	if (r == 0 && !json_object_get(health, "healthy") && !input->cli->from)
		r = error_set(err, -ENODATA, "the node's health is not known: %s",
			      reason ? reason : "try again shortly");
	add_label(out, "", "healthy", as_text(json_object_get(health, "healthy")));
	json_decref(health);
	json_decref(params);
	if (r < 0)
		return r;
	add_gpus(out, input->inventory);
	if (out->len > FILE_BYTES_MAX)
		return error_set(err, -ENOTSUP,
				 "the node has too many kinds of GPU: NFD ignores a file of more "
				 "than %d bytes",
				 FILE_BYTES_MAX);
	return 0;
}

/* The other labels stay, or Kubernetes would stop the DaemonSets that select on them. */
static void write_unknown(const struct inventory *last, struct buffer *out)
{
	add_label(out, "", "healthy", "false");
	if (last)
		add_gpus(out, last);
}

static void write_expiry(int64_t time_ms, struct buffer *out)
{
	json_t *time = time_format(time_ms);

	buffer_printf(out, "# +expiry-time=%s\n", json_string_value(time));
	json_decref(time);
}

const struct format nfd_format = {
	.name = "nfd",
	.options = "expect",
	.fields = "generic_family,xnack,product_name,vram_gib,compute_partition_mode,"
		  "memory_partition_mode",
	.write = write_nfd,
	.good_line = NAMESPACE "healthy=true",
	.write_unknown = write_unknown,
	.write_expiry = write_expiry,
};
