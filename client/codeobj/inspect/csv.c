/* One table for all files, with a row for each code object, kernel or argument. */
#include "client/common/csv.h"
#include "client/codeobj/inspect/inspect.h"
#include "client/codeobj/reader/implicit.h"

#include <inttypes.h>

#define COMMON_COLUMNS "path,bundle,target_id,version"
#define OBJECT_COLUMNS ",format,implicit_args_bytes,container,member,entry_id,offset,size_bytes"

static void add_property_columns(struct buffer *keys, const char *prefix,
				 const struct property *properties)
{
	for (const struct property *property = properties; property->key; property++)
		buffer_printf(keys, ",%s%s", prefix, property->key);
}

static void add_headings(struct inspection *inspection)
{
	struct buffer keys = { 0 };

	buffer_puts(&keys, COMMON_COLUMNS);
	if (inspection->kernels)
		add_property_columns(&keys, "", kernel_properties);
	else
		buffer_puts(&keys, OBJECT_COLUMNS);
	if (inspection->args)
		add_property_columns(&keys, "arg_", argument_properties);
	csv_add_headings(&inspection->cli->out, buffer_text(&keys));
	buffer_free(&keys);
}

static void add_number_if(struct buffer *out, bool known, uint64_t number)
{
	if (known)
		csv_add_uint(out, number);
	else
		csv_add(out, NULL);
}

static void add_property(struct inspection *inspection, const struct property *property,
			 const void *record)
{
	const struct slice *text = property_in(property, record);
	const uint64_t *number = property_in(property, record);
	struct buffer *cell = &inspection->scratch;

	cell->len = 0;
	if (!property_is_given(property, record))
		buffer_puts(cell, "");
	else if (property->type == PROPERTY_TEXT)
		buffer_add(cell, text->bytes, text->len);
	else if (property->type == PROPERTY_TRIPLE)
		buffer_printf(cell, "%" PRIu64 "x%" PRIu64 "x%" PRIu64, number[0], number[1],
			      number[2]);
	else if (property->type == PROPERTY_FLAG)
		buffer_puts(cell, *number ? "true" : "false");
	else
		buffer_add_uint(cell, *number);
	csv_add(&inspection->cli->out, buffer_text(cell));
}

static void begin_row(struct inspection *inspection)
{
	const struct code_object *object = inspection->object;
	struct buffer *out = &inspection->cli->out;
	char id[TARGET_ID_MAX];

	csv_add(out, inspection->path);
	csv_add_uint(out, object->bundle);
	csv_add(out, object_target_id(object, id));
	add_number_if(out, object->version, object->version);
}

static void end_row(struct inspection *inspection)
{
	csv_end_row(&inspection->cli->out);
	cli_flush_some(inspection->cli);
}

static void on_kernel(const struct kernel *kernel, void *context)
{
	struct inspection *inspection = context;
	struct argument none;

	/* A kernel without arguments still gets its row. */
	properties_clear(argument_properties, &none);
	for (size_t i = 0; !i || i < kernel->arg_count; i++) {
		begin_row(inspection);
		for (const struct property *property = kernel_properties; property->key; property++)
			add_property(inspection, property, kernel);
		for (const struct property *property = argument_properties;
		     inspection->args && property->key; property++)
			add_property(inspection, property,
				     kernel->arg_count ? &kernel->args[i] : &none);
		end_row(inspection);
	}
}

static int print_object(struct inspection *inspection)
{
	const struct code_object *object = inspection->object;
	const struct bundle *bundle = &inspection->binary.bundles[object->bundle];
	const struct implicit_block *block = implicit_block_of(object->version);
	struct buffer *out = &inspection->cli->out;

	if (inspection->kernels)
		return inspection_visit_kernels(inspection, on_kernel);
	begin_row(inspection);
	csv_add(out, format_name(object->format));
	add_number_if(out, block, block ? block->size : 0);
	csv_add(out, container_name(bundle->container));
	csv_add(out, bundle->member);
	csv_add(out, object->entry_id);
	add_number_if(out, !object_stream(&inspection->binary, object), object->span.offset);
	csv_add_uint(out, object->span.size);
	end_row(inspection);
	return 0;
}

static void begin_file(struct inspection *inspection)
{
	if (inspection->started)
		return;
	inspection->started = true;
	add_headings(inspection);
}

static void end_file(UNUSED struct inspection *inspection, UNUSED const char *problem)
{
}

const struct printer csv_printer = { begin_file, print_object, end_file, NULL };
