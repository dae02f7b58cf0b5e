#include "client/codeobj/reader/walk.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *container_name(enum container container)
{
	static const char *const names[] = {
		[CONTAINER_NONE] = "none",
		[CONTAINER_BUNDLE] = "bundle",
		[CONTAINER_COMPRESSED_BUNDLE] = "compressed_bundle",
		[CONTAINER_BUNDLE_SECTIONS] = "bundle_sections",
		[CONTAINER_OFFLOAD_BINARY] = "offload_binary",
		[CONTAINER_EMBEDDED] = "embedded",
		[CONTAINER_KPACK] = "kpack",
	};

	return names[container];
}

int binary_unsupported(struct binary *binary, const char *format, ...)
{
	char what[sizeof(binary->unsupported.message)];
	va_list args;

	if (*binary->unsupported.message)
		return 0;
	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	error_format(&binary->unsupported, "unsupported format: %s", what);
	return 0;
}

const char *no_code_text(const struct binary *binary)
{
	if (binary->debug_only)
		return DEBUG_ONLY_TEXT;
	return binary->dynamic ? "no GPU code of its own" : "no GPU code";
}

struct packed_input *object_stream(const struct binary *binary, const struct code_object *object)
{
	return object->packed ? object->packed : binary->bundles[object->bundle].packed;
}

int bundle_verify(const struct binary *binary, const struct bundle *bundle)
{
	int r = bundle->packed ? packed_input_verify(bundle->packed) : 0;

	for (size_t i = bundle->first; r == 0 && i < bundle->first + bundle->count; i++)
		if (binary->objects[i].packed)
			r = packed_input_verify(binary->objects[i].packed);
	return r;
}

static int walk_input(struct binary *binary, const struct input *input, uint64_t unpacked_eagerly)
{
	struct binary_walk walk = { .binary = binary, .unpacked_eagerly_left = unpacked_eagerly };
	int r;

	binary->input = input_copy(input, &binary->err);
	walk_allow(&walk, input);
	r = walk_file(&walk, span_of(binary->input));
	walk_drop_empty_bundle(&walk);
	return r;
}

int binary_open(struct binary *binary, const char *path)
{
	struct file_input file;
	int r;

	*binary = (struct binary){ .fd = -1 };
	r = file_input_open(&file, path, &binary->err);
	if (r < 0)
		return r;
	binary->fd = file.fd;
	return walk_input(binary, &file.input, UNPACKED_EAGERLY_MAX);
}

int binary_open_bytes(struct binary *binary, const void *bytes, size_t len)
{
	struct memory_input memory;

	*binary = (struct binary){ .fd = -1 };
	memory_input_init(&memory, bytes, len, &binary->err);
	return walk_input(binary, &memory.input, UNPACKED_EAGERLY_MAX);
}

int binary_open_input(struct binary *binary, const struct input *input)
{
	*binary = (struct binary){ .fd = -1 };
	return walk_input(binary, input, 0);
}

void binary_stop_reading(struct binary *binary)
{
	records_foreach(struct archive_file, archive, binary->archives) {
		close(archive->file->fd);
		free(archive->file);
	}
	buffer_free(&binary->archives);
	unpacker_free(binary->unpacker);
	free(binary->input);
	if (binary->fd >= 0)
		close(binary->fd);
	binary->unpacker = NULL;
	binary->input = NULL;
	binary->fd = -1;
}

void binary_close(struct binary *binary)
{
	binary_stop_reading(binary);
	for (size_t i = 0; i < binary->object_count; i++) {
		free(binary->objects[i].entry_id);
		free(binary->objects[i].packed);
	}
	for (size_t i = 0; i < binary->bundle_count; i++)
		bundle_free(&binary->bundles[i]);
	free(binary->objects);
	free(binary->bundles);
	free(binary->kpack.name);
	buffer_free(&binary->kpack.paths);
}
