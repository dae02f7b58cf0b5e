#include "daemon/probe/hsa.h"

#include "daemon/probe/runtime-files.h"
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

/* The first that loads. One that is there and does not load adds its cause to @causes. */
static void *open_installed(struct buffer *causes)
{
	json_t *paths = runtime_files_installed();
	void *library = NULL;

	for (size_t i = 0; !library && i < json_array_size(paths); i++) {
		const char *path = json_string_value(json_array_get(paths, i));

		if (access(path, F_OK) == 0 && !(library = dlopen(path, RTLD_NOW)))
			buffer_printf(causes, "%s; ", dlerror());
	}
	json_decref(paths);
	return library;
}

/* A distribution's copy comes last, since it is often too old for the GPUs. */
static void *open_library(struct error *err)
{
	const char *chosen = runtime_files_chosen();
	struct buffer causes = { 0 };
	void *library;

	if (chosen) {
		library = dlopen(chosen, RTLD_NOW);
		if (!library)
			error_format(err,
				     "cannot load the HSA runtime: %s; correct or unset "
				     "HSA_RUNTIME_LIB",
				     dlerror());
		return library;
	}
	library = open_installed(&causes);
	if (!library)
		library = dlopen(RUNTIME_SONAME, RTLD_NOW);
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
	return error_set(
		err, -ENOENT,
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
