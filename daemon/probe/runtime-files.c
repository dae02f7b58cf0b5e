#include "daemon/probe/runtime-files.h"

#include "proto/util/json.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#define IN_PREFIX "/lib/" RUNTIME_SONAME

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

	buffer_printf(&path, "%s" IN_PREFIX, prefix);
	json_array_append_new(paths, json_string_nocheck(buffer_text(&path)));
	buffer_free(&path);
}

/* Points to the version in a path that add_releases() has found. */
static const char *find_version(const char *path)
{
	const char *folder = memrchr(path, '/', strlen(path) - strlen(IN_PREFIX));

	return strchr(folder, '-') + 1;
}

/* A folder such as rocm-6.2.old is one that an admin has put aside. */
static bool is_release(const char *path)
{
	const char *version = find_version(path);

	return version[strspn(version, "0123456789.")] == '/';
}

static int compare_newest_first(const void *a, const void *b)
{
	return strverscmp(find_version(*(char *const *)b), find_version(*(char *const *)a));
}

/* AMD's packages put each release in a folder of its own, and may leave /opt/rocm/lib out. */
static void add_releases(json_t *paths)
{
	glob_t found = { 0 };

	glob("/opt/rocm-[0-9]*" IN_PREFIX, GLOB_NOSORT, NULL, &found);
	glob("/opt/rocm/core-[0-9]*" IN_PREFIX, GLOB_NOSORT | GLOB_APPEND, NULL, &found);
	if (found.gl_pathc)
		qsort(found.gl_pathv, found.gl_pathc, sizeof(char *), compare_newest_first);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (is_release(found.gl_pathv[i]))
			json_array_append_new(paths, json_string_nocheck(found.gl_pathv[i]));
	globfree(&found);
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
	add_releases(paths);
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
	const json_t *listed = json_object_get(stamps, "");
	bool changed = file_changed(stamps, loaded);
	size_t i;

	changed |= file_changed(stamps, runtime_files_chosen());
	json_array_foreach(paths, i, path)
		changed |= file_changed(stamps, json_string_value(path));
	/* A release that has just been installed has no earlier stamp to differ from. */
	changed |= listed && !json_equal(listed, paths);
	json_object_set_new(stamps, "", paths);
	return changed;
}
