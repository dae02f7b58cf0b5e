#include "client/codeobj/judge/summary.h"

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
	raise_demand(&summary->demands[LIMIT_LDS_BYTES], kernel->lds_bytes, kernel);
	raise_demand(&summary->demands[LIMIT_WAVE32], kernel->wavefront_size == 32, kernel);
	raise_demand(&summary->demands[LIMIT_WAVE64], kernel->wavefront_size == 64, kernel);
	if (required[0] == NOT_GIVEN)
		return;
	raise_demand(&summary->demands[LIMIT_WORKGROUP],
		     MIN(required[0] * required[1], UINT32_MAX) * required[2], kernel);
	for (int axis = 0; axis < 3; axis++)
		raise_demand(&summary->demands[LIMIT_WORKGROUP_X + axis], required[axis], kernel);
}

bool object_has_new_processor(const struct code_object *object)
{
	return object->format == FORMAT_HSA && !processor_by_name(object->target.processor);
}

/* Of the string tables that are not loaded, stripping leaves only that of the sections' names. */
static int read_stripped(struct summary *summary, const struct metadata *metadata)
{
	const struct code_object *object = metadata->object;
	size_t tables = 0;
	struct elf elf;
	int r;

	if (object->format != FORMAT_HSA)
		return 0;
	r = elf_open(&elf, object->span, &object->header);
	if (r == 0)
		r = elf_read_sections(&elf);
	records_foreach(Elf64_Shdr, section, elf.sections)
		tables += section->sh_type == SHT_STRTAB && !(section->sh_flags & SHF_ALLOC);
	summary->stripped = tables < 2;
	elf_close(&elf);
	return object_prefix_error(metadata->binary, object, r);
}

int summary_read(struct summary *summary, const struct metadata *metadata)
{
	const struct code_object *object = metadata->object;
	struct target named = object->label;
	int r;

	summary->target = object->target;
	summary->has_metadata = metadata->documents.len;
	if (object_has_new_processor(object)) {
		metadata_target(metadata, &named);
		if (*named.processor && !processor_by_name(named.processor))
			memcpy(summary->target.processor, named.processor, PROCESSOR_NAME_MAX);
	}
	r = kernels_visit(metadata, &(struct kernel_visitor){ on_kernel, summary, false });
	return r < 0 ? r : read_stripped(summary, metadata);
}

void summary_free(struct summary *summary)
{
	if (!summary)
		return;
	array_foreach(demand, summary->demands)
		free(demand->kernel);
	array_foreach(name, summary->names)
		free(*name);
	free(summary);
}
