/* Getters. A reply, a GPU and an ISA are each just the JSON object, behind an opaque type. */
#include "client/libgpuinfo/client.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const json_t *find(const void *handle, const char *path)
{
	const json_t *value = handle;

	while (value && *path) {
		size_t len = strcspn(path, ".");

		if (json_is_array(value) && strspn(path, "0123456789") == len)
			value = json_array_get(value, strtoul(path, NULL, 10));
		else
			value = json_object_getn(value, path, len);
		path += len + (path[len] == '.');
	}
	return value;
}

static int to_uint(const json_t *value, uint64_t *out)
{
	const char *text = json_string_value(value);

	if (json_is_integer(value) && json_integer_value(value) >= 0)
		*out = (uint64_t)json_integer_value(value);
	else if (text && *text && !text[strspn(text, "0123456789")])
		*out = strtoull(text, NULL, 10);
	else
		return value ? -EINVAL : -ENODATA;
	return 0;
}

static int to_bool(const json_t *value, bool *out)
{
	if (!json_is_boolean(value))
		return value ? -EINVAL : -ENODATA;
	*out = json_is_true(value);
	return 0;
}

static int to_dimensions(const json_t *value, uint64_t out[3])
{
	uint64_t dimensions[3];

	for (size_t i = 0; i < 3; i++) {
		int r = to_uint(json_array_get(value, i), &dimensions[i]);

		if (r < 0)
			return r;
	}
	memcpy(out, dimensions, sizeof(dimensions));
	return 0;
}

int gpuinfo_reply_parse(const char *json, size_t len, struct gpuinfo_reply **out)
{
	json_error_t error;
	json_t *reply = json_loadb(json, len, 0, &error);

	if (!json_is_object(reply)) {
		json_decref(reply);
		return !reply && json_error_code(&error) == json_error_out_of_memory ? -ENOMEM
										     : -EPROTO;
	}
	*out = (struct gpuinfo_reply *)reply;
	return 0;
}

void gpuinfo_reply_free(struct gpuinfo_reply *reply)
{
	json_decref((json_t *)reply);
}

int gpuinfo_gpu_get_real(const struct gpuinfo_gpu *gpu, const char *path, double *out)
{
	const json_t *value = find(gpu, path);

	if (!json_is_number(value))
		return value ? -EINVAL : -ENODATA;
	*out = json_number_value(value);
	return 0;
}

bool gpuinfo_gpu_is_usable(const struct gpuinfo_gpu *gpu)
{
	bool usable;

	return to_bool(find(gpu, "usable"), &usable) == 0 && usable;
}

#define LIST(owner, item, key)                                                                     \
	size_t gpuinfo_##owner##_get_##item##_count(const struct gpuinfo_##owner *owner)           \
	{                                                                                          \
		return json_array_size(find(owner, key));                                          \
	}                                                                                          \
	const struct gpuinfo_##item *gpuinfo_##owner##_get_##item(                                 \
		const struct gpuinfo_##owner *owner, size_t position)                              \
	{                                                                                          \
		return (const struct gpuinfo_##item *)json_array_get(find(owner, key), position);  \
	}

#define BY_PATH(owner)                                                                             \
	const char *gpuinfo_##owner##_get_text(const struct gpuinfo_##owner *owner,                \
					       const char *path)                                   \
	{                                                                                          \
		return json_string_value(find(owner, path));                                       \
	}                                                                                          \
	int gpuinfo_##owner##_get_uint(const struct gpuinfo_##owner *owner, const char *path,      \
				       uint64_t *out)                                              \
	{                                                                                          \
		return to_uint(find(owner, path), out);                                            \
	}                                                                                          \
	int gpuinfo_##owner##_get_bool(const struct gpuinfo_##owner *owner, const char *path,      \
				       bool *out)                                                  \
	{                                                                                          \
		return to_bool(find(owner, path), out);                                            \
	}

#define TEXT(owner, key)                                                                           \
	const char *gpuinfo_##owner##_get_##key(const struct gpuinfo_##owner *owner)               \
	{                                                                                          \
		return json_string_value(find(owner, #key));                                       \
	}

#define VALUE(owner, key, convert, output)                                                         \
	int gpuinfo_##owner##_get_##key(const struct gpuinfo_##owner *owner, output)               \
	{                                                                                          \
		return convert(find(owner, #key), out);                                            \
	}

#define NAMES(owner, item)                                                                         \
	const char *gpuinfo_##owner##_get_##item(const struct gpuinfo_##owner *owner,              \
						 size_t position)                                  \
	{                                                                                          \
		return json_string_value(json_array_get(find(owner, #item "s"), position));        \
	}

LIST(reply, gpu, "gpus")
BY_PATH(reply)

LIST(gpu, isa, "isas")
BY_PATH(gpu)
TEXT(gpu, name)
TEXT(gpu, target_id)
TEXT(gpu, vendor)
TEXT(gpu, product_name)
TEXT(gpu, uuid)
TEXT(gpu, pci_address)
TEXT(gpu, render_node)
VALUE(gpu, index, to_uint, uint64_t *out)
VALUE(gpu, partition, to_uint, uint64_t *out)
VALUE(gpu, numa_node, to_uint, uint64_t *out)
VALUE(gpu, compute_units, to_uint, uint64_t *out)
VALUE(gpu, wavefront_size, to_uint, uint64_t *out)
VALUE(gpu, vram_bytes, to_uint, uint64_t *out)

TEXT(isa, name)
VALUE(isa, generic, to_bool, bool *out)
VALUE(isa, fast_f16, to_bool, bool *out)
VALUE(isa, workgroup_max_size, to_uint, uint64_t *out)
VALUE(isa, grid_max_size, to_uint, uint64_t *out)
VALUE(isa, fbarrier_max_size, to_uint, uint64_t *out)
VALUE(isa, workgroup_max_dim, to_dimensions, uint64_t out[3])
VALUE(isa, grid_max_dim, to_dimensions, uint64_t out[3])
NAMES(isa, machine_model)
NAMES(isa, profile)
NAMES(isa, default_rounding_mode)
NAMES(isa, base_profile_rounding_mode)
