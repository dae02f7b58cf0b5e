/*
 * Written as it is read, since a library's kernels come to 100 MB. Output is flushed only
 * right after a comma or bracket, where the next comma does not depend on what went before.
 */
#include "proto/util/json.h"
#include "client/codeobj/inspect/inspect.h"
#include "client/codeobj/reader/implicit.h"

#include <inttypes.h>

static void open_element(struct cli *cli)
{
	buffer_add_json_comma(&cli->out);
	cli_flush_some(cli);
	buffer_putc(&cli->out, '{');
}

static void open_list(struct buffer *out, const char *key)
{
	buffer_add_json_key(out, key);
	buffer_putc(out, '[');
}

static void add_flag(struct buffer *out, const char *key, bool value)
{
	buffer_add_json_key(out, key);
	buffer_puts(out, value ? "true" : "false");
}

static void add_property(struct buffer *out, const struct property *property, const void *record)
{
	const struct slice *text = property_in(property, record);
	const uint64_t *number = property_in(property, record);

	if (property->type == PROPERTY_NUMBER) {
		buffer_add_json_uint_member(out, property->key, *number);
	} else if (property->type == PROPERTY_FLAG) {
		add_flag(out, property->key, *number);
	} else if (property->type == PROPERTY_TEXT) {
		buffer_add_json_key(out, property->key);
		buffer_add_json_string(out, text->bytes, text->len);
	} else {
		open_list(out, property->key);
		buffer_printf(out, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", number[0], number[1],
			      number[2]);
	}
}

static void add_properties(struct buffer *out, const struct property *properties,
			   const void *record)
{
	for (const struct property *property = properties; property->key; property++)
		if (property_is_given(property, record))
			add_property(out, property, record);
}

static void on_kernel(const struct kernel *kernel, void *context)
{
	struct cli *cli = ((struct inspection *)context)->cli;

	open_element(cli);
	add_properties(&cli->out, kernel_properties, kernel);
	if (kernel->args) {
		open_list(&cli->out, "args");
		for (size_t i = 0; i < kernel->arg_count; i++) {
			open_element(cli);
			add_properties(&cli->out, argument_properties, &kernel->args[i]);
			buffer_putc(&cli->out, '}');
		}
		buffer_putc(&cli->out, ']');
	}
	buffer_putc(&cli->out, '}');
}

static int add_kernels(struct inspection *inspection)
{
	int r;

	open_list(&inspection->cli->out, "kernels");
	r = inspection_visit_kernels(inspection, on_kernel);
	buffer_putc(&inspection->cli->out, ']');
	return r;
}

static int add_metadata(struct inspection *inspection)
{
	struct buffer *text = &inspection->scratch, *out = &inspection->cli->out;
	int r;

	text->len = 0;
	r = metadata_add_json(&inspection->notes, text);
	if (text->len) {
		buffer_add_json_key(out, "metadata");
		buffer_add(out, text->data, text->len);
	}
	return r;
}

static void add_place(struct buffer *out, const struct binary *binary,
		      const struct code_object *object)
{
	const struct bundle *bundle = &binary->bundles[object->bundle];
	const struct packed_input *stream = object_stream(binary, object);

	buffer_add_json_uint_member(out, "bundle", object->bundle);
	buffer_add_json_text_member(out, "container", container_name(bundle->container));
	if (stream)
		buffer_add_json_text_member(out, "compression",
					    stream->packing == PACKING_ZSTD ? "zstd" : "zlib");
	if (bundle->packed)
		buffer_add_json_uint_member(out, "compressed_bundle_version",
					    bundle->packed_version);
	buffer_add_json_text_member(out, "member", bundle->member);
	buffer_add_json_text_member(out, "entry_id", object->entry_id);
	if (!stream)
		buffer_add_json_uint_member(out, "offset", object->span.offset);
	buffer_add_json_uint_member(out, "size_bytes", object->span.size);
}

static void add_identity(struct buffer *out, const struct code_object *object)
{
	const struct implicit_block *block = implicit_block_of(object->version);
	char id[TARGET_ID_MAX];

	buffer_add_json_text_member(out, "format", format_name(object->format));
	buffer_add_json_text_member(out, "target_id", object_target_id(object, id));
	buffer_add_json_text_member(out, "label", object_other_label(object, id));
	if (object->version)
		buffer_add_json_uint_member(out, "version", object->version);
	if (object->generic_version)
		buffer_add_json_uint_member(out, "generic_version", object->generic_version);
	if (object_is_elf(object)) {
		buffer_add_json_uint_member(out, "elf_flags", object->header.e_flags);
		add_flag(out, "linked", object->header.e_type != ET_REL);
	}
	if (block)
		buffer_add_json_uint_member(out, "implicit_args_bytes", block->size);
}

static int print_object(struct inspection *inspection)
{
	const struct code_object *object = inspection->object;
	struct buffer *out = &inspection->cli->out;
	int r = 0;

	open_element(inspection->cli);
	add_place(out, &inspection->binary, object);
	add_identity(out, object);
	if (inspection->kernels)
		r = add_kernels(inspection);
	if (r == 0 && inspection->metadata)
		r = add_metadata(inspection);
	buffer_putc(out, '}');
	return r;
}

static void add_implicit_block(struct cli *cli, const struct implicit_block *block)
{
	struct buffer *out = &cli->out;

	open_element(cli);
	buffer_add_json_uint_member(out, "first_version", block->first_version);
	buffer_add_json_uint_member(out, "last_version", block->last_version);
	buffer_add_json_uint_member(out, "size_bytes", block->size);
	open_list(out, "args");
	for (size_t i = 0; i < block->arg_count; i++) {
		open_element(cli);
		buffer_add_json_uint_member(out, "offset", block->args[i].offset);
		buffer_add_json_uint_member(out, "size", block->args[i].size);
		buffer_add_json_text_member(out, "kind", block->args[i].kind);
		buffer_putc(out, '}');
	}
	buffer_puts(out, "]}");
}

static void begin_file(struct inspection *inspection)
{
	struct buffer *out = &inspection->cli->out;

	buffer_puts(out, inspection->started ? ",{" : "{\"files\":[{");
	inspection->started = true;
	buffer_add_json_text_member(out, "path", inspection->path);
	open_list(out, "code_objects");
}

static void end_file(struct inspection *inspection, const char *problem)
{
	struct buffer *out = &inspection->cli->out;

	buffer_putc(out, ']');
	open_list(out, "implicit_args");
	array_foreach(block, implicit_blocks)
		if (implicit_block_is_used(block, &inspection->binary))
			add_implicit_block(inspection->cli, block);
	buffer_putc(out, ']');
	buffer_add_json_text_member(out, "error", problem);
	if (!problem && !inspection->binary.object_count)
		buffer_add_json_text_member(out, "note", no_code_text(&inspection->binary));
	buffer_putc(out, '}');
}

static void end(struct inspection *inspection)
{
	buffer_puts(&inspection->cli->out, "]}\n");
}

const struct printer json_printer = { begin_file, print_object, end_file, end };
