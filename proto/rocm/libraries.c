#include "proto/rocm/libraries.h"

#include "proto/rocm/processor.h"
#include "proto/rocm/release.h"
#include "proto/util/json.h"

#include <sys/param.h>

/*
 * The next short C string that starts with @prefix, between *cursor and @end, or NULL. For so short
 * a prefix, memmem() is several times slower.
 */
static const char *next_string(const char **cursor, const char *end, const char *prefix)
{
	size_t len = strlen(prefix);
	const char *found;

	while ((found = memchr(*cursor, *prefix, (size_t)(end - *cursor)))) {
		size_t left = (size_t)(end - found);

		*cursor = found + 1;
		if (left > len && !memcmp(found, prefix, len) &&
		    memchr(found, '\0', MIN(left, PROCESSOR_NAME_MAX))) {
			*cursor = found + len;
			break;
		}
	}
	return found;
}

json_t *hip_read_processors(const char *bytes, size_t len)
{
	const char *end = bytes + len, *name;
	json_t *processors = json_array();
	struct gfx_version version;

	while ((name = next_string(&bytes, end, "gfx")))
		if (gfx_version_from_name(name, &version) && !json_has_text(processors, name))
			json_array_append_new(processors, json_string(name));
	if (json_array_size(processors))
		return processors;
	json_decref(processors);
	return NULL;
}

unsigned int hip_read_release(const char *bytes, size_t len)
{
	const char *end = bytes + len, *name;
	unsigned int newest = 0, release;
	struct error ignored;

	while ((name = next_string(&bytes, end, "hip_")))
		if (strchr(name, '.') && runtime_parse_release(bytes, &release, &ignored) == 0)
			newest = MAX(newest, release);
	return newest;
}

bool hip_read_kpack(const char *bytes, size_t len)
{
	static const char function[] = "kpack_load_code_object";

	return memmem(bytes, len, function, strlen(function));
}

bool comgr_read_spirv(const char *bytes, size_t len)
{
	/* A build without the translator names this option in its error message. */
	static const char option[] = "COMGR_DISABLE_SPIRV";

	return !memmem(bytes, len, option, strlen(option));
}
