/* How HIP reads the ID of a bundle's entry. Each of its three readers misses some. */
#include "client/codeobj/judge/chosen-code.h"

#include "proto/util/text.h"

/* Compressed bundles go through LLVM's unbundler. */
static bool unbundler_finds(unsigned int release, const char *id)
{
	bool short_triple = !strstr(id, "-amdhsa--") && !strstr(id, "-amdhsa-unknown-");

	return !text_after(id, "hcc-") && (!short_triple || release < ROCM(6, 4));
}

struct target hip_entry_target(unsigned int release, const struct bundle *bundle,
			       const struct code_object *object)
{
	const char *id = object->entry_id;
	bool old_kind = text_after(id, "hip-") || text_after(id, "hcc-");
	bool found;

	if (bundle->packed)
		found = unbundler_finds(release, id);
	else if (object->format == FORMAT_SPIRV)
		found = true;
	/* Before comgr took over, HIP went by the ELF flags of such entries, which v2 lacks. */
	else if (old_kind && release && release < COMGR_RELEASE && object->format == FORMAT_HSA)
		return object->version > 2 ? object->target : (struct target){ 0 };
	else
		found = (old_kind || text_after(id, "hipv4-")) && strstr(id, "-amdhsa--");
	return found ? object->label : (struct target){ 0 };
}
