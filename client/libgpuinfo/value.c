#include "client/libgpuinfo/value.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

const void *gpuinfo_value_find(const void *handle, const char *path)
{
	const json_t *value = handle;

	while (value && *path) {
		size_t len = strcspn(path, ".");

		if (json_is_array(value) && strspn(path, DIGITS) == len)
			value = json_array_get(value, strtoul(path, NULL, 10));
		else
			value = json_object_getn(value, path, len);
		path += len + (path[len] == '.');
	}
	return value;
}

static int unfit(const json_t *value)
{
	return value ? -EINVAL : -ENODATA;
}

bool gpuinfo_value_is_digits(const char *text)
{
	return text && *text && !text[strspn(text, DIGITS)];
}

const char *gpuinfo_value_text(const void *handle, const char *path)
{
	return json_string_value(gpuinfo_value_find(handle, path));
}

/* A number that can pass 2^53 comes as a string. */
int gpuinfo_value_uint(const void *handle, const char *path, uint64_t *out)
{
	const json_t *value = gpuinfo_value_find(handle, path);

	if (json_is_integer(value) && json_integer_value(value) >= 0)
		*out = (uint64_t)json_integer_value(value);
	else if (gpuinfo_value_is_digits(json_string_value(value)))
		*out = strtoull(json_string_value(value), NULL, 10);
	else
		return unfit(value);
	return 0;
}

int gpuinfo_value_real(const void *handle, const char *path, double *out)
{
	const json_t *value = gpuinfo_value_find(handle, path);

	if (!json_is_number(value))
		return unfit(value);
	*out = json_number_value(value);
	return 0;
}

int gpuinfo_value_bool(const void *handle, const char *path, bool *out)
{
	const json_t *value = gpuinfo_value_find(handle, path);

	if (!json_is_boolean(value))
		return unfit(value);
	*out = json_is_true(value);
	return 0;
}

/* The daemon's times are always in UTC. Any fraction of a second is dropped. */
int gpuinfo_value_time(const void *handle, const char *path, int64_t *out)
{
	const json_t *value = gpuinfo_value_find(handle, path);
	struct tm fields = { 0 };

	if (!json_is_string(value) || !strptime(json_string_value(value), "%Y-%m-%dT%T", &fields))
		return unfit(value);
	*out = timegm(&fields);
	return 0;
}

int gpuinfo_value_length(const void *handle, const char *path, size_t *out)
{
	const json_t *value = gpuinfo_value_find(handle, path);

	if (!json_is_array(value))
		return unfit(value);
	*out = json_array_size(value);
	return 0;
}

enum gpuinfo_verdict gpuinfo_value_verdict(const void *handle, const char *path)
{
	const json_t *value = gpuinfo_value_find(handle, path);

	if (json_is_true(value) || gpuinfo_value_is(value, "", "yes"))
		return GPUINFO_VERDICT_YES;
	if (json_is_false(value) || gpuinfo_value_is(value, "", "no"))
		return GPUINFO_VERDICT_NO;
	return GPUINFO_VERDICT_UNKNOWN;
}

size_t gpuinfo_value_count(const void *handle, const char *path)
{
	return json_array_size(gpuinfo_value_find(handle, path));
}

const void *gpuinfo_value_item(const void *handle, const char *path, size_t position)
{
	return json_array_get(gpuinfo_value_find(handle, path), position);
}

const char *gpuinfo_value_item_text(const void *handle, const char *path, size_t position)
{
	return gpuinfo_value_text(gpuinfo_value_item(handle, path, position), "");
}

bool gpuinfo_value_is(const void *handle, const char *path, const char *text)
{
	const char *found = gpuinfo_value_text(handle, path);

	return found && !strcmp(found, text);
}

const void *gpuinfo_value_search(const void *handle, const char *path, const char *key,
				 const char *text)
{
	const json_t *list = gpuinfo_value_find(handle, path), *item;
	size_t i;

	json_array_foreach(list, i, item)
		if (gpuinfo_value_is(item, key, text))
			return item;
	return NULL;
}

char *gpuinfo_value_print(const json_t *value)
{
	/* json_dumps() would allocate with whatever the program has given jansson. */
	size_t len = json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
	char *text = len ? calloc(1, len + 1) : NULL;

	if (text && json_dumpb(value, text, len, JSON_COMPACT | JSON_ENCODE_ANY) != len) {
		free(text);
		return NULL;
	}
	return text;
}
