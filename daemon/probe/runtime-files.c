#include "daemon/probe/runtime-files.h"

#include "proto/util/json.h"

#include <stdlib.h>
#include <sys/stat.h>

static const char *getenv_nonempty(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

const char *runtime_files_chosen(void)
{
	return getenv_nonempty("HSA_RUNTIME_LIB");
}

static void add_prefix(json_t *paths, const char *prefix)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s/lib/" RUNTIME_SONAME, prefix);
	json_array_append_new(paths, json_string_nocheck(buffer_text(&path)));
	buffer_free(&path);
}

json_t *runtime_files_installed(void)
{
	const char *prefix = getenv_nonempty("ROCM_PATH");
	json_t *paths = json_array();

	if (runtime_files_chosen())
		return paths;
	if (prefix)
		add_prefix(paths, prefix);
	add_prefix(paths, "/opt/rocm");
	return paths;
}

/* stat() follows links, so this also notices that one on the way has been repointed. */
static bool file_changed(json_t *stamps, const char *path)
{
	struct stat file = { 0 };
	json_t *before, *stamp;
	bool changed;

	if (!path)
		return false;
	stat(path, &file);
	stamp = json_pack("[III]", (json_int_t)file.st_ino, (json_int_t)file.st_size,
			  (json_int_t)file.st_mtime);
	before = json_object_get(stamps, path);
	changed = before && !json_equal(before, stamp);
	json_object_set_new_nocheck(stamps, path, stamp);
	return changed;
}

bool runtime_files_changed(json_t *stamps, const char *loaded)
{
	json_t *paths = runtime_files_installed(), *path;
	bool changed = file_changed(stamps, loaded);
	size_t i;

	changed |= file_changed(stamps, runtime_files_chosen());
	json_array_foreach(paths, i, path)
		changed |= file_changed(stamps, json_string_value(path));
	json_decref(paths);
	return changed;
}
