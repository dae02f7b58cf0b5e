#include "daemon/probe/hsa.h"

#include "daemon/probe/runtime-files.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A runtime may not start without these on some hosts, and none changes what it says of a GPU. */
static bool is_needed_to_start(const char *entry)
{
	static const char *const prefixes[] = {
		"HSA_RUNTIME_LIB=",	     /* our own */
		"HSA_ENABLE_DXG_DETECTION=", /* selects the driver of WSL2 */
		"HSA_DISABLE_IMAGE=", /* this and the next leave out parts that hsa_init loads */
		"HSA_DISABLE_PC_SAMPLING=",
		"HSA_ENABLE_INTERRUPT=", /* the rest do without features of the kernel */
		"HSA_USE_SVM=",
		"HSA_USERPTR_FOR_PAGED_MEM=",
	};

	array_foreach(prefix, prefixes)
		if (text_after(entry, *prefix))
			return true;
	return false;
}

static bool distorts_view(const char *entry)
{
	static const char *const prefixes[] = {
		"HSA_", "HSAKMT_", "ROCR_", "HIP_", "CUDA_VISIBLE_DEVICES=", "GPU_DEVICE_ORDINAL=",
	};

	array_foreach(prefix, prefixes)
		if (text_after(entry, *prefix))
			return !is_needed_to_start(entry);
	return false;
}

static void clean_environment(void)
{
	char **kept = environ;

	for (char **entry = environ; *entry; entry++)
		if (!distorts_view(*entry))
			*kept++ = *entry;
	*kept = NULL;
}

/*
 * Returns the path or name of the library that jobs would use. A distribution's copy comes last,
 * since it is often too old for the GPUs. The caller frees it.
 */
static char *choose_library(void)
{
	const char *name = runtime_files_chosen();
	json_t *paths = runtime_files_installed(), *path;
	char *copy;
	size_t i;

	json_array_foreach(paths, i, path)
		if (!name && access(json_string_value(path), F_OK) == 0)
			name = json_string_value(path);
	copy = xstrdup(name ? name : RUNTIME_SONAME);
	json_decref(paths);
	return copy;
}

/* Only the loader's message tells a library that is missing from one that lacks another. */
static int explain_dlerror(const char *name, struct error *err)
{
	const char *cause = dlerror();

	if (!text_after(cause, name) || !strstr(cause, strerror(ENOENT)))
		return error_set(err, -ELIBBAD,
				 "the HSA runtime %s is there, but does not load: %s; repair or "
				 "remove that ROCm, or point HSA_RUNTIME_LIB at another",
				 name, cause);
	return error_set(err, -ENOENT, "cannot load the HSA runtime: %s; %s", cause,
			 runtime_files_chosen() ? "correct or unset HSA_RUNTIME_LIB"
						: "install ROCm (Debian: libhsa-runtime64-1), or "
						  "set ROCM_PATH or HSA_RUNTIME_LIB");
}

static int open_library(void **library, struct error *err)
{
	char *name = choose_library();
	int r;

	*library = dlopen(name, RTLD_NOW);
	r = *library ? 0 : explain_dlerror(name, err);
	free(name);
	return r;
}

#define BIND(name) (*(void **)&hsa->name = dlsym(library, last = "hsa_" #name))

int hsa_load(struct hsa *hsa, struct error *err)
{
	const struct link_map *map;
	const char *last;
	void *library;
	int r;

	clean_environment();
	r = open_library(&library, err);
	if (!library)
		return r;
	if (dlinfo(library, RTLD_DI_LINKMAP, &map) == 0)
		snprintf(hsa->path, sizeof(hsa->path), "%s", map->l_name);
	BIND(status_string);
	BIND(isa_from_name);
	BIND(amd_agent_iterate_memory_pools);
	BIND(amd_memory_pool_get_info);
	if (BIND(init) && BIND(system_get_info) && BIND(iterate_agents) && BIND(agent_get_info) &&
	    BIND(agent_iterate_isas) && BIND(isa_get_info_alt))
		return 0;
	return error_set(
		err, -ELIBBAD,
		"%s is no HSA runtime, as it lacks %s; point HSA_RUNTIME_LIB at " RUNTIME_SONAME,
		hsa->path, last);
}

const char *hsa_describe(const struct hsa *hsa, hsa_status_t status, struct error *room)
{
	const char *text = NULL;

	if (hsa->status_string)
		hsa->status_string(status, &text);
	/* The name, without the paragraph that follows it. */
	error_format(room, "%.*s (%#x)", text ? (int)strcspn(text, ":") : 6, text ? text : "status",
		     status);
	return room->message;
}
