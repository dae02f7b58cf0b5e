#include "proto/rocm/runtime.h"

#include "proto/util/json.h"
#include "proto/util/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* From the ISA registry in each release of ROCr. */
static const struct {
	unsigned int release;
	const char *processors;
} additions[] = {
	{ ROCM(4, 1),
	  "gfx700 gfx701 gfx702 gfx801 gfx802 gfx803 gfx805 gfx810 gfx900 gfx902 gfx904 "
	  "gfx906 gfx908 gfx1010 gfx1011 gfx1012 gfx1030 gfx1031 gfx1032" },
	{ ROCM(4, 2), "gfx1033" },
	{ ROCM(4, 3), "gfx909 gfx90a gfx90c" },
	{ ROCM(4, 5), "gfx1034 gfx1035" },
	{ ROCM(5, 0), "gfx1013" },
	{ ROCM(5, 3), "gfx1036 gfx1100 gfx1102 gfx1103" },
	{ ROCM(5, 5), "gfx1101" },
	{ ROCM(5, 7), "gfx940 gfx941 gfx942" },
	{ ROCM(6, 1), "gfx1150 gfx1151" },
	{ ROCM(6, 2), "gfx1200 gfx1201" },
	{ ROCM(6, 3), "gfx1152" },
};

/* AMD supports it from this release; an earlier one may know it too. */
#define GFX950_RELEASE ROCM(7, 0)

void runtime_from_release(unsigned int release, struct runtime *out)
{
	unsigned int newest = release >= ROCM(6, 3) ? 6 : release >= ROCM(5, 2) ? 5 : 4;

	*out = (struct runtime){
		.release = release,
		.code_object_versions = (2U << newest) - (1U << 2),
		.generic_targets = release >= ROCM(6, 4),
		.spirv = release >= ROCM(6, 4),
	};
}

void runtime_from_json(const json_t *json, unsigned int release, struct runtime *out)
{
	const char *text = json_get_text(json, "rocm_release");
	unsigned int node_release = 0;
	const json_t *version;
	struct error ignored;
	size_t i;

	if (text)
		runtime_parse_release(text, &node_release, &ignored);
	if (release) {
		runtime_from_release(release, out);
		out->named = true;
	} else {
		*out = (struct runtime){ .release = node_release,
					 .generic_targets = json_get_bool(json, "generic_targets"),
					 .spirv = json_get_bool(json, "spirv") };
		json_array_foreach(json_object_get(json, "code_object_versions"), i, version)
			out->code_object_versions |= 1U << (json_integer_value(version) & 31);
	}
	out->processors = json_object_get(json, "processors");
	out->node_release = node_release;
}

void runtime_record(const struct runtime *runtime, json_t *json)
{
	json_t *versions = json_array();

	for (int version = 0; version < 32; version++)
		if (runtime->code_object_versions & 1U << version)
			json_array_append_new(versions, json_integer(version));
	json_put(json, "rocm_release",
		 json_sprintf("%u.%u", runtime->release / 100, runtime->release % 100));
	json_put(json, "code_object_versions", versions);
	json_put(json, "generic_targets", json_boolean(runtime->generic_targets));
	json_put(json, "spirv", json_boolean(runtime->spirv));
}

int runtime_parse_release(const char *text, unsigned int *out, struct error *err)
{
	const char *digits = text + strspn(text, TEXT_SPACE);
	unsigned long major, minor = 0;
	char *end;

	if (!strncasecmp(digits, "rocm", 4))
		digits += 4 + strspn(digits + 4, "-_/ ");
	major = strtoul(digits, &end, 10);
	if (end[0] == '.' && strspn(end + 1, "0123456789"))
		minor = strtoul(end + 1, &end, 10);
	if (major > 99 || minor > 99 || ROCM(major, minor) < ROCM(4, 1) ||
	    end[strspn(end, "0123456789.-" TEXT_SPACE)])
		return error_set(err, -EINVAL,
				 "'%.40s' is not a ROCm release from 4.1 on, such as 6.4", text);
	*out = ROCM(major, minor);
	return 0;
}

unsigned int runtime_first_release(const char *processor)
{
	array_foreach(addition, additions)
		if (text_has_word(addition->processors, " ", processor))
			return addition->release;
	return 0;
}

enum support runtime_knows(const struct runtime *runtime, const char *processor)
{
	bool node_knows = json_has_text(runtime->processors, processor);
	unsigned int first = runtime_first_release(processor);

	if (!runtime->named && runtime->processors)
		return node_knows ? SUPPORT_YES : SUPPORT_NO;
	if (first)
		return runtime->release >= first ? SUPPORT_YES : SUPPORT_NO;
	if ((node_knows && runtime->release >= runtime->node_release) ||
	    (!strcmp(processor, "gfx950") && runtime->release >= GFX950_RELEASE))
		return SUPPORT_YES;
	return runtime->release <= additions[ARRAY_SIZE(additions) - 1].release ? SUPPORT_NO
										: SUPPORT_UNKNOWN;
}

char *runtime_label(const struct runtime *runtime, char label[RUNTIME_LABEL_MAX])
{
	const char *format = runtime->named	? "ROCm %u.%u"
			     : runtime->release ? "the node's runtime (ROCm %u.%u)"
						: "the node's runtime";

	snprintf(label, RUNTIME_LABEL_MAX, format, runtime->release / 100, runtime->release % 100);
	return label;
}
