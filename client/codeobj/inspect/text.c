/* For people: a table of code objects or, for each, one of kernels. */
#include "proto/util/text.h"
#include "client/codeobj/inspect/inspect.h"
#include "client/codeobj/reader/implicit.h"
#include "client/common/paragraph.h"
#include "proto/rocm/target-list.h"

#include <inttypes.h>
#include <stdio.h>

#define NAME_WIDTH 19
#define KERNEL_COLUMNS " %4s %4s %4s %6s %6s %7s %7s %4s %9s\n"

static void add_format(struct buffer *out, const struct code_object *object)
{
	static const char *const names[] = {
		[FORMAT_UNREAD] = "compressed", [FORMAT_HSA] = "v",
		[FORMAT_PAL] = "PAL",		[FORMAT_MESA] = "Mesa",
		[FORMAT_BITCODE] = "bitcode",	[FORMAT_SPIRV] = "SPIR-V",
		[FORMAT_OTHER] = "other",
	};

	buffer_puts(out, names[object->format]);
	if (object->format == FORMAT_HSA)
		buffer_add_uint(out, object->version);
	if (object->format == FORMAT_HSA && object->header.e_type == ET_REL)
		buffer_puts(out, " unlinked");
}

static const char *target_or_entry(const struct code_object *object, char id[TARGET_ID_MAX])
{
	return object_target(object) ? object_target_id(object, id) : object->entry_id;
}

static struct table *new_object_table(void)
{
	struct table *table = table_new();

	table_add_column(table, "BUNDLE", COLUMN_NUMBER);
	table_add_column(table, "TARGET", COLUMN_TEXT);
	table_add_column(table, "LABELLED", COLUMN_OPTIONAL);
	table_add_column(table, "FORMAT", COLUMN_TEXT);
	table_add_column(table, "IMPLICIT ARGS", COLUMN_NUMBER | COLUMN_OPTIONAL);
	table_add_column(table, "BYTES", COLUMN_NUMBER);
	table_add_column(table, "MEMBER", COLUMN_OPTIONAL | COLUMN_SHRINKS);
	return table;
}

static void add_object_row(struct inspection *inspection, const struct bundle *bundle)
{
	const struct code_object *object = inspection->object;
	const struct implicit_block *block = implicit_block_of(object->version);
	struct table *table = inspection->table;
	char id[TARGET_ID_MAX];

	if (!table)
		table = inspection->table = new_object_table();
	table_add_uint(table, object->bundle);
	table_add(table, target_or_entry(object, id));
	table_add(table, object_other_label(object, id));
	inspection->scratch.len = 0;
	add_format(&inspection->scratch, object);
	table_add(table, buffer_text(&inspection->scratch));
	if (block)
		table_addf(table, "%u bytes", block->size);
	else
		table_add(table, NULL);
	table_add_uint(table, object->span.size);
	table_add(table, bundle->member);
}

struct cell {
	char text[40];
};

static struct cell number_cell(uint64_t number)
{
	struct cell cell = { "-" };

	if (number != NOT_GIVEN)
		snprintf(cell.text, sizeof(cell.text), "%" PRIu64, number);
	return cell;
}

static struct cell spills_cell(const struct kernel *kernel)
{
	struct cell cell = { "-" };

	if (kernel->vgpr_spills != NOT_GIVEN && kernel->sgpr_spills != NOT_GIVEN)
		snprintf(cell.text, sizeof(cell.text), "%" PRIu64 "/%" PRIu64, kernel->vgpr_spills,
			 kernel->sgpr_spills);
	return cell;
}

static struct cell scratch_cell(const struct kernel *kernel)
{
	struct cell cell = number_cell(kernel->scratch_bytes);

	if (kernel->dynamic_stack == true)
		cell.text[strlen(cell.text)] = '+';
	return cell;
}

static struct cell workgroup_cell(const struct kernel *kernel)
{
	const uint64_t *required = kernel->required_workgroup_size;
	struct cell cell = number_cell(kernel->max_workgroup_size);

	if (required[0] != NOT_GIVEN)
		snprintf(cell.text, sizeof(cell.text), "%" PRIu64 "x%" PRIu64 "x%" PRIu64,
			 required[0], required[1], required[2]);
	return cell;
}

/* Returns the width of what it added. */
static size_t add_slice(struct inspection *inspection, const char *lead, struct slice text)
{
	struct buffer *out = &inspection->cli->out;
	size_t start = out->len;

	if (!text.bytes)
		return 0;
	inspection->scratch.len = 0;
	text_add_utf8(&inspection->scratch, text.bytes, text.len);
	buffer_puts(out, lead);
	text_add_printable(out, buffer_text(&inspection->scratch));
	return text_width(out->data + start, out->len - start);
}

static void print_argument(struct inspection *inspection, const struct argument *argument)
{
	struct buffer *out = &inspection->cli->out;

	buffer_printf(out, "    at %4s, size %2s:", number_cell(argument->offset).text,
		      number_cell(argument->size).text);
	add_slice(inspection, " ", argument->kind);
	add_slice(inspection, ", ", argument->address_space);
	add_slice(inspection, argument->address_space.bytes ? " " : ", ", argument->type_name);
	add_slice(inspection, " ", argument->name);
	buffer_putc(out, '\n');
}

/* Mangled names differ at their ends, so a long one is not cut but has a line to itself. */
static void on_kernel(const struct kernel *kernel, void *context)
{
	struct inspection *inspection = context;
	struct buffer *out = &inspection->cli->out;
	size_t width;

	if (!inspection->started)
		buffer_printf(out, "%-*s" KERNEL_COLUMNS, NAME_WIDTH, "  KERNEL", "VGPR", "AGPR",
			      "SGPR", "SPILLS", "LDS", "SCRATCH", "KERNARG", "WAVE", "WORKGROUP");
	inspection->started = true;
	inspection->kernel_count++;
	width = add_slice(inspection, "  ", kernel->name);
	if (width > NAME_WIDTH)
		buffer_putc(out, '\n');
	buffer_pad(out, NAME_WIDTH - (width > NAME_WIDTH ? 0 : width));
	buffer_printf(out, KERNEL_COLUMNS, number_cell(kernel->vgprs).text,
		      number_cell(kernel->agprs).text, number_cell(kernel->sgprs).text,
		      spills_cell(kernel).text, number_cell(kernel->lds_bytes).text,
		      scratch_cell(kernel).text, number_cell(kernel->kernarg_bytes).text,
		      number_cell(kernel->wavefront_size).text, workgroup_cell(kernel).text);
	for (size_t i = 0; i < kernel->arg_count; i++)
		print_argument(inspection, &kernel->args[i]);
	cli_flush_some(inspection->cli);
}

static void print_heading(struct inspection *inspection, const struct bundle *bundle)
{
	const struct code_object *object = inspection->object;
	struct buffer *text = &inspection->scratch;
	char id[TARGET_ID_MAX];

	text->len = 0;
	buffer_printf(text, "Bundle %zu%s%s: ", object->bundle, bundle->member ? " in " : "",
		      bundle->member ? bundle->member : "");
	if (target_or_entry(object, id))
		buffer_printf(text, "%s, ", target_or_entry(object, id));
	if (object_other_label(object, id))
		buffer_printf(text, "labelled %s, ", id);
	add_format(text, object);
	paragraph_add(&inspection->cli->out, "", buffer_text(text), 4);
}

static int print_object(struct inspection *inspection)
{
	const struct bundle *bundle = &inspection->binary.bundles[inspection->object->bundle];

	if (!inspection->kernels) {
		add_object_row(inspection, bundle);
		return 0;
	}
	print_heading(inspection, bundle);
	inspection->started = false;
	return inspection_visit_kernels(inspection, on_kernel);
}

static void print_implicit_block(const struct implicit_block *block, struct buffer *out)
{
	buffer_printf(out, "Implicit arguments of v%u to v%u, %u bytes after the kernel's own:\n",
		      block->first_version, block->last_version, block->size);
	for (size_t i = 0; i < block->arg_count; i++)
		buffer_printf(out, "    at +%-3u size %u: %s\n", block->args[i].offset,
			      block->args[i].size, block->args[i].kind);
}

static void print_summary(struct inspection *inspection)
{
	const struct binary *binary = &inspection->binary;
	struct buffer *text = &inspection->scratch;
	struct buffer targets = { 0 };
	bool unread = false;

	for (size_t i = 0; i < binary->object_count; i++) {
		unread |= binary->objects[i].format == FORMAT_UNREAD;
		if (object_target(&binary->objects[i]))
			target_set_add(&targets, object_target(&binary->objects[i]));
	}
	text->len = 0;
	if (inspection->kernels)
		buffer_printf(text, "%zu kernel%s in ", inspection->kernel_count,
			      plural(inspection->kernel_count));
	buffer_printf(text, "%zu code object%s in %zu bundle%s", binary->object_count,
		      plural(binary->object_count), binary->bundle_count,
		      plural(binary->bundle_count));
	records_foreach(struct target, target, targets)
		buffer_printf(text, "%s %s", (const char *)target == targets.data ? ", for" : ",",
			      target_format(target, (char[TARGET_ID_MAX]){ 0 }));
	if (unread)
		buffer_puts(text, ". For the versions of the compressed ones, add --unpack");
	buffer_putc(text, '.');
	paragraph_add(&inspection->cli->out, "", buffer_text(text), 0);
	buffer_free(&targets);
}

static void begin_file(struct inspection *inspection)
{
	struct cli *cli = inspection->cli;

	add_file_heading(cli, inspection->path, inspection->path == cli->operands[0]);
}

static void end_file(struct inspection *inspection, const char *problem)
{
	struct buffer *out = &inspection->cli->out;

	if (inspection->table)
		table_print(inspection->table, out);
	inspection->table = NULL;
	if (problem)
		return;
	array_foreach(block, implicit_blocks)
		if (inspection->args && implicit_block_is_used(block, &inspection->binary))
			print_implicit_block(block, out);
	if (inspection->binary.object_count)
		print_summary(inspection);
	else
		paragraph_add(out, "", no_code_text(&inspection->binary), 0);
	cli_flush_some(inspection->cli);
}

const struct printer text_printer = { begin_file, print_object, end_file, NULL };
