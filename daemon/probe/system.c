#include "daemon/probe/system.h"

#include "daemon/probe/attribute.h"
#include "daemon/probe/rodata.h"
#include "proto/rocm/libraries.h"
#include "proto/rocm/processor.h"
#include "proto/rocm/runtime.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <stdio.h>
#include <stdlib.h>

static void add_if_known(const struct hsa *hsa, json_t *processors, const char *name)
{
	char isa_name[128];
	hsa_isa_t isa;

	if (!name || processor_is_generic(name) || json_has_text(processors, name))
		return;
	snprintf(isa_name, sizeof(isa_name), "amdgcn-amd-amdhsa--%s", name);
	if (hsa->isa_from_name(isa_name, &isa) == HSA_STATUS_SUCCESS)
		json_array_append_new(processors, json_string(name));
}

static json_t *list_processors(const struct hsa *hsa, const json_t *scanned)
{
	json_t *processors = json_array(), *gpu;
	size_t i;

	for (const struct processor *known = NULL; (known = processor_next(known));)
		add_if_known(hsa, processors, known->name);
	json_array_foreach(scanned, i, gpu)
		add_if_known(hsa, processors, json_get_text(gpu, "name"));
	return processors;
}

/* The string has quotation marks of its own. */
static json_t *read_build(const struct hsa *hsa)
{
	const char *build = NULL;

	if (hsa->system_get_info(HSA_AMD_SYSTEM_INFO_BUILD_VERSION, &build) != HSA_STATUS_SUCCESS ||
	    !build)
		return NULL;
	build += *build == '"';
	return json_textn(build, strcspn(build, "\""));
}

static bool has_generic_isa(const json_t *agents)
{
	const json_t *agent;
	size_t i;

	json_array_foreach(agents, i, agent)
		if (json_object_get(agent, "generic_family"))
			return true;
	return false;
}

/* Many runtimes call themselves 1.1, and only AMD's own builds name their ROCm release. */
static unsigned int infer_release(const json_t *runtime, const json_t *agents)
{
	const char *build = json_get_text(runtime, "build");
	const char *built = build ? text_after(build, "1.") : NULL;
	json_int_t minor = json_get_int(runtime, "version_minor", 0);
	json_int_t ext_minor = json_get_int(runtime, "ext_version_minor", 0);

	if (built && strtol(built, NULL, 10) > minor)
		minor = strtol(built, NULL, 10);
	if (minor < 14 && ext_minor >= 6)
		minor = 14;
	if (minor < 15 && has_generic_isa(agents))
		minor = 15;
	return release_of_hsa((unsigned int)minor, (unsigned int)ext_minor,
			      json_has_text(json_object_get(runtime, "processors"), "gfx1152"));
}

/* Maps the library that the HSA runtime at @hsa_path has beside it as @name. */
static bool map_neighbour(const char *hsa_path, const char *name, struct rodata *out)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s%s", (int)(basename(hsa_path) - hsa_path), hsa_path,
		 name);
	return rodata_map(path, out);
}

/* HIP and comgr can refuse what the HSA runtime takes. They are read, and never loaded. */
static void record_abilities(const char *hsa_path, unsigned int release, json_t *runtime)
{
	struct rocm_files files = { .release = release };
	json_t *hip_processors = NULL;
	struct rodata library;
	char hip_name[32];

	snprintf(hip_name, sizeof(hip_name), "libamdhip64.so.%u", release / 100);
	if (map_neighbour(hsa_path, hip_name, &library)) {
		files.hip_processors = hip_processors =
			hip_read_processors(library.bytes, library.len);
		rodata_unmap(&library);
	}
	if (map_neighbour(hsa_path, "libamd_comgr.so.3", &library)) {
		files.spirv = support_if(comgr_read_spirv(library.bytes, library.len));
		rodata_unmap(&library);
	}
	runtime_record(&files, runtime);
	json_decref(hip_processors);
}

json_t *system_read(struct hsa *hsa, const json_t *agents, const json_t *scanned)
{
	json_t *runtime = json_object(), *ordered;

	attributes_read(&(struct hsa_object){ hsa, OBJECT_SYSTEM, 0 }, runtime_fields, runtime);
	if (json_object_get(runtime, "version_major") && json_object_get(runtime, "version_minor"))
		json_put(runtime, "description",
			 json_sprintf("HSA Runtime %lld.%lld",
				      json_get_int(runtime, "version_major", 0),
				      json_get_int(runtime, "version_minor", 0)));
	json_put(runtime, "path", json_text(hsa->path));
	json_put(runtime, "build", read_build(hsa));
	json_put(runtime, "processors", hsa->isa_from_name ? list_processors(hsa, scanned) : NULL);
	record_abilities(hsa->path, infer_release(runtime, agents), runtime);
	ordered = fields_in_order(runtime_fields, runtime);
	json_decref(runtime);
	return ordered;
}
