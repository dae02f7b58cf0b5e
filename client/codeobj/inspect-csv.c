/* One table for all files, with a row for each code object, kernel or argument. */
#include "client/codeobj/inspect.h"
#include "client/codeobj/reader/implicit.h"

#include <inttypes.h>
#include <stdio.h>

static void add_field_columns(struct table *table, const char *prefix, const struct field *fields)
{
	for (const struct field *field = fields; field->key; field++) {
		char heading[48];

		snprintf(heading, sizeof(heading), "%s%s", prefix, field->key);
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
		add_field_columns(table, "", kernel_fields);
	else
		array_foreach(heading, of_objects)
			table_add_column(table, *heading, COLUMN_TEXT);
	if (inspection->args)
		add_field_columns(table, "arg_", argument_fields);
}

static void add_number_if(struct table *table, bool known, uint64_t number)
{
	if (known)
		buffer_add_uint(&table->cells, number);
	table_add(table, NULL);
}

void table_add_field(struct table *table, const struct field *field, const void *record)
{
	const struct slice *text = field_in(field, record);
	const uint64_t *number = field_in(field, record);

	if (!field_is_given(field, record)) {
		table_add(table, NULL);
	} else if (field->type == FIELD_TEXT) {
		buffer_add(&table->cells, text->bytes, strnlen(text->bytes, text->len));
		table_add(table, NULL);
	} else if (field->type == FIELD_TRIPLE) {
		table_addf(table, "%" PRIu64 "x%" PRIu64 "x%" PRIu64, number[0], number[1],
			   number[2]);
	} else if (field->type == FIELD_FLAG) {
		table_add(table, *number ? "true" : "false");
	} else {
		add_number_if(table, true, *number);
	}
}

static void begin_row(struct inspection *inspection)
{
	const struct code_object *object = inspection->object;
	struct table *table = &inspection->table;
	char id[TARGET_ID_MAX];

	add_columns(inspection);
	table_add(table, inspection->path);
	add_number_if(table, true, object->bundle);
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
	fields_clear(argument_fields, &none);
	for (size_t i = 0; !i || i < kernel->arg_count; i++) {
		begin_row(inspection);
		for (const struct field *field = kernel_fields; field->key; field++)
			table_add_field(&inspection->table, field, kernel);
		for (const struct field *field = argument_fields; inspection->args && field->key;
		     field++)
			table_add_field(&inspection->table, field,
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
	add_number_if(table, true, object->span.size);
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
