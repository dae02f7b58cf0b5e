/* Takes bytes through all of the code object reader, and aborts if it breaks a promise. */
#pragma once

#include "client/codeobj/reader/kernel.h"
#include "proto/util/json.h"

#include <stdlib.h>

static void require(bool promise)
{
	if (!promise)
		abort();
}

/* Copying the texts lets the sanitizer see one that points astray. */
static void copy_texts(const struct property *properties, const void *record, struct buffer *copy)
{
	for (const struct property *property = properties; property->key; property++) {
		const struct slice *text = property_in(property, record);

		copy->len = 0;
		if (property->type == PROPERTY_TEXT)
			buffer_add(copy, text->bytes, text->len);
	}
}

static void on_kernel(const struct kernel *kernel, void *copy)
{
	copy_texts(kernel_properties, kernel, copy);
	for (size_t i = 0; i < kernel->arg_count; i++)
		copy_texts(argument_properties, &kernel->args[i], copy);
}

static int read_metadata(const struct metadata *metadata)
{
	struct buffer text = { 0 };
	struct target target;
	int r = kernels_visit(metadata, &(struct kernel_visitor){ on_kernel, &text, true });

	metadata_target(metadata, &target);
	text.len = 0;
	if (metadata_add_json(metadata, &text) == 0 && text.len) {
		json_t *parsed = json_loadb(text.data, text.len, 0, NULL);

		require(json_is_object(parsed));
		json_decref(parsed);
	}
	buffer_free(&text);
	return r;
}

static int read_object(struct binary *binary, struct code_object *object)
{
	struct metadata metadata = { 0 };
	int r = metadata_load(&metadata, binary, object);

	require(object->bundle < binary->bundle_count);
	require(object->span.offset + object->span.size <= object->span.input->size);
	if (r == 0)
		r = read_metadata(&metadata);
	metadata_free(&metadata);
	return r;
}

/* Returns 0 if all of it could be read. */
static int read_everything(const void *bytes, size_t len)
{
	struct binary binary;
	int r = binary_open_bytes(&binary, bytes, len);

	for (size_t i = 0; r == 0 && i < binary.object_count; i++)
		r = read_object(&binary, &binary.objects[i]);
	for (size_t i = 0; r == 0 && i < binary.bundle_count; i++)
		r = bundle_verify(&binary, &binary.bundles[i]);
	require(r == 0 || (r != -EINVAL && *binary.err.message));
	if (r == 0 && *binary.unsupported.message)
		r = -ENOTSUP;
	binary_close(&binary);
	return r;
}
