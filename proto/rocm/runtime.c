#include "proto/rocm/runtime.h"

#include "proto/util/json.h"

#include <stdio.h>

static unsigned int recorded_release(const json_t *node)
{
	const char *text = json_get_text(node, "rocm_release");
	unsigned int release = 0;
	struct error ignored;

	if (text)
		runtime_parse_release(text, &release, &ignored);
	return release;
}

void runtime_from_node(const json_t *node, struct runtime *out)
{
	const json_t *spirv = json_object_get(node, "spirv"), *version;
	size_t i;

	*out = (struct runtime){
		.source = RUNTIME_NODE,
		.release = recorded_release(node),
		.generic_targets = json_get_bool(node, "generic_targets"),
		.spirv = spirv ? support_if(json_is_true(spirv)) : SUPPORT_UNKNOWN,
		.processors = json_object_get(node, "processors"),
		.hip_processors = json_object_get(node, "hip_processors"),
		.node = node,
	};
	out->kpack = release_reads_kpack(out->release, false);
	json_array_foreach(json_object_get(node, "code_object_versions"), i, version)
		out->code_object_versions |= 1U << (json_integer_value(version) & 31);
}

void runtime_from_files(const json_t *node, const struct rocm_files *files, struct runtime *out)
{
	unsigned int release = files->release;
	unsigned int newest = release >= ROCM(6, 3) ? 6 : release >= ROCM(5, 2) ? 5 : 4;

	*out = (struct runtime){
		.source = RUNTIME_BUNDLED,
		.release = release,
		.code_object_versions = release ? (2U << newest) - (1U << 2) : 0,
		.generic_targets = !release || release >= GENERIC_RELEASE,
		.spirv = release && release < SPIRV_RELEASE ? SUPPORT_NO : files->spirv,
		.kpack = files->kpack ? files->kpack : release_reads_kpack(release, false),
		.processors = files->processors,
		.hip_processors = files->hip_processors,
		.node = node,
	};
}

void runtime_from_release(const json_t *node, unsigned int release, struct runtime *out)
{
	runtime_from_files(node, &(struct rocm_files){ .release = release }, out);
	out->source = RUNTIME_NAMED;
	out->kpack = release_reads_kpack(release, true);
}

static json_t *release_to_json(unsigned int release)
{
	return release ? json_sprintf(RELEASE_FORMAT, RELEASE_PARTS(release)) : NULL;
}

void runtime_record(const struct rocm_files *files, json_t *node)
{
	json_t *versions = json_array();
	struct runtime runtime;

	runtime_from_files(NULL, files, &runtime);
	for (int version = 0; version < 32; version++)
		if (runtime.code_object_versions & 1U << version)
			json_array_append_new(versions, json_integer(version));
	json_put(node, "rocm_release", release_to_json(runtime.release));
	json_put(node, "code_object_versions", versions);
	json_put(node, "generic_targets", json_boolean(runtime.generic_targets));
	if (runtime.spirv != SUPPORT_UNKNOWN)
		json_put(node, "spirv", json_boolean(runtime.spirv == SUPPORT_YES));
	json_put(node, "hip_processors", json_deep_copy(runtime.hip_processors));
}

enum support runtime_hsa_knows(const struct runtime *runtime, const char *processor)
{
	enum support known;

	if (runtime->processors)
		return support_if(json_has_text(runtime->processors, processor));
	known = release_hsa_knows(runtime->release, processor);
	/* A release that is newer than our records knows what the node's older one does. */
	if (known == SUPPORT_UNKNOWN && runtime->release >= recorded_release(runtime->node) &&
	    json_has_text(json_object_get(runtime->node, "processors"), processor))
		return SUPPORT_YES;
	return known;
}

enum support runtime_hip_knows(const struct runtime *runtime, const char *processor,
			       enum support hsa_knows)
{
	if (hsa_knows == SUPPORT_NO)
		return SUPPORT_NO;
	if (runtime->hip_processors)
		return json_has_text(runtime->hip_processors, processor) ? hsa_knows : SUPPORT_NO;
	if (!release_hip_lacks(runtime->release, processor))
		return hsa_knows;
	/* The node's HIP was not found, and need not be of its HSA runtime's release. */
	return runtime->source == RUNTIME_NODE ? SUPPORT_UNKNOWN : SUPPORT_NO;
}

enum support runtime_knows(const struct runtime *runtime, const char *processor)
{
	return runtime_hip_knows(runtime, processor, runtime_hsa_knows(runtime, processor));
}

char *runtime_label(const struct runtime *runtime, char label[RUNTIME_LABEL_MAX])
{
	const char *whose =
		runtime->source == RUNTIME_BUNDLED ? "its own runtime" : "the node's runtime";

	if (runtime->source == RUNTIME_NAMED)
		snprintf(label, RUNTIME_LABEL_MAX, "ROCm " RELEASE_FORMAT,
			 RELEASE_PARTS(runtime->release));
	else if (runtime->release)
		snprintf(label, RUNTIME_LABEL_MAX, "%s (ROCm " RELEASE_FORMAT ")", whose,
			 RELEASE_PARTS(runtime->release));
	else
		snprintf(label, RUNTIME_LABEL_MAX, "%s", whose);
	return label;
}

json_t *runtime_describe(const struct runtime *runtime)
{
	static const char *const sources[] = {
		[RUNTIME_NODE] = "node",
		[RUNTIME_NAMED] = "named",
		[RUNTIME_BUNDLED] = "bundled",
		[RUNTIME_NONE] = "none",
	};

	return json_pack("{ss so*}", "source", sources[runtime->source], "rocm_release",
			 release_to_json(runtime->release));
}
