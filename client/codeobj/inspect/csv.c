/* One table for all files, with a row for each code object, kernel or argument. */
#include "client/codeobj/inspect/inspect.h"
#include "client/codeobj/reader/implicit.h"

#include <inttypes.h>
#include <stdio.h>

static void add_property_columns(struct table *table, const char *prefix,
				 const struct property *properties)
{
	for (const struct property *property = properties; property->key; property++) {
		char heading[48];

		snprintf(heading, sizeof(heading), "%s%s", prefix, property->key);
		table_add_column(table, heading, COLUMN_TEXT);
	}
}

static void add_columns(struct inspection *inspection)
{
	static const char *const common[] = { "path", "bundle", "target_id", "version" };
	static const char *const of_objects[] = { "format",    "implicit_args_bytes",
						  "container", "member",
						  "entry_id",  "offset",
						  "size_bytes" };
	struct table *table = &inspection->table;

	array_foreach(heading, common)
		table_add_column(table, *heading, COLUMN_TEXT);
	if (inspection->kernels)
		add_property_columns(table, "", kernel_properties);
	else
		array_foreach(heading, of_objects)
			table_add_column(table, *heading, COLUMN_TEXT);
	if (inspection->args)
		add_property_columns(table, "arg_", argument_properties);
}

static void add_number_if(struct table *table, bool known, uint64_t number)
{
	if (known)
		table_add_uint(table, number);
	else
		table_add(table, NULL);
}

static void table_add_property(struct table *table, const struct property *property,
			       const void *record)
{
	const struct slice *text = property_in(property, record);
	const uint64_t *number = property_in(property, record);

	if (!property_is_given(property, record)) {
		table_add(table, NULL);
	} else if (property->type == PROPERTY_TEXT) {
		buffer_add(&table->cells, text->bytes, strnlen(text->bytes, text->len));
		table_add(table, NULL);
	} else if (property->type == PROPERTY_TRIPLE) {
		table_addf(table, "%" PRIu64 "x%" PRIu64 "x%" PRIu64, number[0], number[1],
			   number[2]);
	} else if (property->type == PROPERTY_FLAG) {
		table_add(table, *number ? "true" : "false");
	} else {
		table_add_uint(table, *number);
	}
}

static void begin_row(struct inspection *inspection)
{
	const struct code_object *object = inspection->object;
	struct table *table = &inspection->table;
	char id[TARGET_ID_MAX];

	add_columns(inspection);
	table_add(table, inspection->path);
	table_add_uint(table, object->bundle);
	table_add(table, object_target_id(object, id));
	add_number_if(table, object->version, object->version);
}

static void end_row(struct inspection *inspection)
{
	table_print_csv(&inspection->table, false, &inspection->cli->out);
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
			table_add_property(&inspection->table, property, kernel);
		for (const struct property *property = argument_properties;
		     inspection->args && property->key; property++)
			table_add_property(&inspection->table, property,
					   kernel->arg_count ? &kernel->args[i] : &none);
		end_row(inspection);
	}
}

static int print_object(struct inspection *inspection)
{
	const struct code_object *object = inspection->object;
	const struct bundle *bundle = &inspection->binary.bundles[object->bundle];
	const struct implicit_block *block = implicit_block_of(object->version);
	struct table *table = &inspection->table;

	if (inspection->kernels)
		return inspection_visit_kernels(inspection, on_kernel);
	begin_row(inspection);
	table_add(table, format_name(object->format));
	add_number_if(table, block, block ? block->size : 0);
	table_add(table, container_name(bundle->container));
	table_add(table, bundle->member);
	table_add(table, object->entry_id);
	add_number_if(table, !bundle->packed, object->span.offset);
	table_add_uint(table, object->span.size);
	end_row(inspection);
	return 0;
}

static void begin_file(struct inspection *inspection)
{
	if (inspection->started)
		return;
	inspection->started = true;
	add_columns(inspection);
	table_print_csv(&inspection->table, true, &inspection->cli->out);
}

static void end_file(UNUSED struct inspection *inspection, UNUSED const char *problem)
{
}

const struct printer csv_printer = { begin_file, print_object, end_file, NULL };
