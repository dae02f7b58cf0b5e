#include "client/codeobj/check/subject.h"

#include "proto/util/alloc.h"

#include <stdlib.h>
#include <sys/param.h>

/* Longer names are cut in messages. The longest in rocSPARSE has under 600 bytes. */
#define NAME_SHOWN_MAX 1024

static char *copy_name(const struct kernel *kernel)
{
	if (!kernel->name.bytes)
		return xstrdup("(unnamed)");
	return xstrndup(kernel->name.bytes, MIN(kernel->name.len, NAME_SHOWN_MAX));
}

static void raise_demand(struct demand *demand, uint64_t amount, const struct kernel *kernel)
{
	if (amount == NOT_GIVEN || amount <= demand->amount)
		return;
	free(demand->kernel);
	*demand = (struct demand){ amount, copy_name(kernel) };
}

static void on_kernel(const struct kernel *kernel, void *context)
{
	struct summary *summary = context;
	const uint64_t *required = kernel->required_workgroup_size;

	if (summary->kernel_count < KERNELS_NAMED_MAX)
		summary->names[summary->kernel_count] = copy_name(kernel);
	summary->kernel_count++;
	raise_demand(&summary->demands[DEMAND_LDS], kernel->lds_bytes, kernel);
	raise_demand(&summary->demands[DEMAND_WAVE32], kernel->wavefront_size == 32, kernel);
	raise_demand(&summary->demands[DEMAND_WAVE64], kernel->wavefront_size == 64, kernel);
	if (required[0] == NOT_GIVEN)
		return;
	raise_demand(&summary->demands[DEMAND_WORKGROUP],
		     MIN(required[0] * required[1], UINT32_MAX) * required[2], kernel);
	for (int axis = 0; axis < 3; axis++)
		raise_demand(&summary->demands[DEMAND_WORKGROUP_X + axis], required[axis], kernel);
}

static bool has_new_processor(const struct code_object *object)
{
	return object->format == FORMAT_HSA && !processor_by_name(object->target.processor);
}

static int summarize(struct subject *subject, struct code_object *object, struct summary *summary)
{
	struct target named = object->label;
	int r = metadata_load(&subject->metadata, &subject->binary, object);

	if (r < 0)
		return r;
	summary->target = object->target;
	if (has_new_processor(object)) {
		metadata_target(&subject->metadata, &named);
		if (*named.processor && !processor_by_name(named.processor))
			memcpy(summary->target.processor, named.processor, PROCESSOR_NAME_MAX);
	}
	r = kernels_visit(&subject->metadata,
			  &(struct kernel_visitor){ on_kernel, summary, false });
	/* The runtime unpacks all of a bundle, so damage anywhere in it counts. */
	return r < 0 ? r : bundle_verify(&subject->binary.bundles[object->bundle]);
}

const struct summary *subject_summary(struct subject *subject, size_t position)
{
	struct summary **summary = &subject->summaries[position];

	if (*summary)
		return *summary;
	*summary = xcalloc(1, sizeof(**summary));
	if (!subject->failure)
		subject->failure = summarize(subject, &subject->binary.objects[position], *summary);
	return *summary;
}

void subject_open(struct subject *subject, const char *path)
{
	const struct binary *binary = &subject->binary;

	*subject = (struct subject){ 0 };
	subject->failure = binary_open(&subject->binary, path);
	subject->labels = xcalloc(binary->object_count, sizeof(*subject->labels));
	subject->summaries = xcalloc(binary->object_count, sizeof(*subject->summaries));
	for (size_t i = 0; i < binary->object_count; i++) {
		const struct code_object *object = &binary->objects[i];

		if (object->entry_id)
			subject->labels[i] = object->label;
		else if (has_new_processor(object))
			subject->labels[i] = subject_summary(subject, i)->target;
		else
			subject->labels[i] = object->target;
	}
}

static void summary_free(struct summary *summary)
{
	if (!summary)
		return;
	array_foreach(demand, summary->demands)
		free(demand->kernel);
	array_foreach(name, summary->names)
		free(*name);
	free(summary);
}

void subject_close(struct subject *subject)
{
	for (size_t i = 0; i < subject->binary.object_count; i++)
		summary_free(subject->summaries[i]);
	free(subject->summaries);
	free(subject->labels);
	metadata_free(&subject->metadata);
	binary_close(&subject->binary);
}
