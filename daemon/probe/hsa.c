#include "daemon/probe/hsa.h"

#include "proto/util/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SONAME "libhsa-runtime64.so.1"

static bool distorts_view(const char *entry)
{
	static const char *const prefixes[] = {
		"HSA_", "HSAKMT_", "ROCR_", "HIP_", "CUDA_VISIBLE_DEVICES=", "GPU_DEVICE_ORDINAL=",
	};

	array_foreach(prefix, prefixes)
		if (text_after(entry, *prefix))
			return !text_after(entry, "HSA_RUNTIME_LIB=");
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

/* Adds the cause to @causes if there is such a file and it does not load. */
static void *try_prefix(const char *prefix, struct buffer *causes)
{
	char path[PATH_MAX];
	void *library;

	snprintf(path, sizeof(path), "%s/lib/" SONAME, prefix);
	if (access(path, F_OK) < 0)
		return NULL;
	library = dlopen(path, RTLD_NOW);
	if (!library)
		buffer_printf(causes, "%s; ", dlerror());
	return library;
}

/* A distribution's copy comes last, since it is often too old for the GPUs. */
static void *open_library(struct error *err)
{
	const char *chosen = getenv("HSA_RUNTIME_LIB"), *prefix = getenv("ROCM_PATH");
	struct buffer causes = { 0 };
	void *library = NULL;

	if (chosen && *chosen) {
		library = dlopen(chosen, RTLD_NOW);
		if (!library)
			error_format(err,
				     "cannot load the HSA runtime: %s; correct or unset "
				     "HSA_RUNTIME_LIB",
				     dlerror());
		return library;
	}
	if (prefix && *prefix)
		library = try_prefix(prefix, &causes);
	if (!library)
		library = try_prefix("/opt/rocm", &causes);
	if (!library)
		library = dlopen(SONAME, RTLD_NOW);
	if (!library)
		error_format(err,
			     "cannot load the HSA runtime: %s%s; install ROCm (Debian: "
			     "libhsa-runtime64-1), or set ROCM_PATH or HSA_RUNTIME_LIB",
			     buffer_text(&causes), dlerror());
	buffer_free(&causes);
	return library;
}

#define BIND(name) (*(void **)&hsa->name = dlsym(library, last = "hsa_" #name))

int hsa_load(struct hsa *hsa, struct error *err)
{
	const struct link_map *map;
	const char *last;
	void *library;

	clean_environment();
	library = open_library(err);
	if (!library)
		return -ENOENT;
	if (dlinfo(library, RTLD_DI_LINKMAP, &map) == 0)
		snprintf(hsa->path, sizeof(hsa->path), "%s", map->l_name);
	BIND(status_string);
	BIND(isa_from_name);
	BIND(amd_agent_iterate_memory_pools);
	BIND(amd_memory_pool_get_info);
	if (BIND(init) && BIND(system_get_info) && BIND(iterate_agents) && BIND(agent_get_info) &&
	    BIND(agent_iterate_isas) && BIND(isa_get_info_alt))
		return 0;
	return error_set(err, -ENOENT,
			 "%s is no HSA runtime, as it lacks %s; point HSA_RUNTIME_LIB at " SONAME,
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
