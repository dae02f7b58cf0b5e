#include "client/codeobj/check/load.h"

#include "proto/util/text.h"

#include <limits.h>

/* HIP shows comgr only so much of a plain bundle. */
#define COMGR_TABLE_BYTES 4096

#define conclude(verdict, reason, ...) (buffer_printf(reason, __VA_ARGS__), VERDICT_##verdict)

typedef enum verdict test_fn(const struct attempt *attempt, struct buffer *reason);

static enum verdict test_format(const struct attempt *attempt, struct buffer *reason)
{
	const struct code_object *object = attempt->object;

	if (object->format == FORMAT_OTHER || object->version > CODE_OBJECT_VERSION_MAX)
		return conclude(UNKNOWN, reason, "the code is in an unsupported format");
	if (object->version == 1)
		return conclude(UNKNOWN, reason, "code object v1 loads only in some programs");
	if (object->format == FORMAT_SPIRV && !object->entry_id)
		return conclude(UNKNOWN, reason,
				"this SPIR-V is in no bundle, and may not be HIP's");
	if (object->format == FORMAT_BITCODE && attempt->binary->dynamic &&
	    attempt->bundle->container == CONTAINER_OFFLOAD_BINARY)
		return conclude(UNKNOWN, reason,
				"bitcode, which loads only if the OpenMP runtime can compile it");
	if (object->format == FORMAT_BITCODE ||
	    (object_is_elf(object) && object->header.e_type == ET_REL) ||
	    attempt->bundle->container == CONTAINER_BUNDLE_SECTIONS)
		return conclude(NO, reason,
				"not loadable yet: the %s still needs linking; check the linked "
				"program or library",
				object->format == FORMAT_BITCODE ? "bitcode" : "code");
	if (object_is_elf(object) && !object->header.e_shoff)
		return conclude(NO, reason,
				"the loader refuses a code object without a section table; do not "
				"strip that");
	return VERDICT_YES;
}

static enum verdict test_version(const struct attempt *attempt, struct buffer *reason)
{
	const struct runtime *runtime = &attempt->view->runtime;
	unsigned int version = attempt->object->version, newest = CODE_OBJECT_VERSION_MAX;
	char label[RUNTIME_LABEL_MAX];

	if (!version || runtime->code_object_versions & 1U << version)
		return VERDICT_YES;
	while (newest && !(runtime->code_object_versions & 1U << newest))
		newest--;
	if (!newest)
		return conclude(UNKNOWN, reason,
				"the inventory does not say which code object versions load; give "
				"--rocm VERSION");
	return conclude(NO, reason,
			"%s does not load code object v%u; use another ROCm release, or rebuild "
			"with -mcode-object-version=%u",
			runtime_label(runtime, label), version, newest);
}

static bool exists_in_v2(const char *processor)
{
	struct gfx_version version = { 0 };

	gfx_version_from_name(processor, &version);
	return version.major < 9 ||
	       text_has_word("gfx900 gfx902 gfx904 gfx906 gfx90c", " ", processor);
}

/* The loader goes by the ELF flags, and after a refusal no other entry is tried. */
static enum verdict test_flags(const struct attempt *attempt, struct buffer *reason)
{
	const struct code_object *object = attempt->object;
	const struct target *own = &attempt->summary->target;
	char label[TARGET_ID_MAX], id[TARGET_ID_MAX];
	struct choice choice;

	if (!object_is_elf(object))
		return VERDICT_YES;
	if (processor_is_generic(own->processor) && !object->generic_version)
		return conclude(NO, reason, "the loader refuses generic code of generic version 0");
	if (object->version == 2 && !exists_in_v2(own->processor))
		return conclude(NO, reason, "the loader knows no %s in code object v2",
				own->processor);
	choice = match_choose(attempt->view, attempt->gpu, own, 1);
	if (choice.verdict != VERDICT_NO)
		return VERDICT_YES;
	buffer_printf(reason, "the entry labelled %s is chosen, but the loader refuses it as %s: ",
		      target_format(&object->label, label), target_format(own, id));
	match_explain(attempt->view, attempt->gpu, own, 1, choice, reason);
	return VERDICT_NO;
}

struct packing_support {
	const char *what;
	unsigned int refused_before, sure_from;
};

static enum verdict test_support(const struct attempt *attempt,
				 const struct packing_support *support, struct buffer *reason)
{
	const struct runtime *runtime = &attempt->view->runtime;
	bool refused = runtime->release && runtime->release < support->refused_before;
	char label[RUNTIME_LABEL_MAX];

	if (runtime->release >= support->sure_from)
		return VERDICT_YES;
	buffer_printf(reason, "the HIP of %s %s read %s; ", runtime_label(runtime, label),
		      refused ? "cannot" : "may not", support->what);
	if (support->sure_from != UINT_MAX)
		buffer_printf(reason, "use ROCm %u.%u or later, or ", support->sure_from / 100,
			      support->sure_from % 100);
	buffer_puts(reason, "rebuild with --no-offload-compress");
	/* A runtime shows only the oldest release that it could be from. */
	if (!refused && !runtime->named && support->sure_from != UINT_MAX)
		buffer_puts(reason, "; if the node has such a release, name it with --rocm");
	return refused ? VERDICT_NO : VERDICT_UNKNOWN;
}

static enum verdict test_compression(const struct attempt *attempt, struct buffer *reason)
{
	/* HIP 6.2 misreads version 1's header, and no release is known to have put that right. */
	static const struct packing_support versions[] = {
		[1] = { "a compressed bundle of version 1", ROCM(6, 0), UINT_MAX },
		[2] = { "a compressed bundle", ROCM(6, 2), ROCM(6, 2) },
		[3] = { "a compressed bundle of version 3", ROCM(6, 4), ROCM(7, 0) },
	};
	static const struct packing_support generic = { "generic code in a compressed bundle",
							ROCM(6, 4), ROCM(7, 0) };
	enum verdict verdict;

	if (!attempt->bundle->packed)
		return VERDICT_YES;
	verdict = test_support(attempt, &versions[attempt->bundle->packed_version], reason);
	if (verdict == VERDICT_YES && processor_is_generic(attempt->object->label.processor))
		return test_support(attempt, &generic, reason);
	return verdict;
}

/* Plain and compressed bundles go through different code, and each misses some spellings. */
static bool hip_finds_entry(const struct attempt *attempt)
{
	const char *id = attempt->object->entry_id;
	bool old_kind = text_after(id, "hip-") || text_after(id, "hcc-");

	if (attempt->bundle->packed)
		return !text_after(id, "hcc-");
	if (attempt->object->format == FORMAT_SPIRV)
		return true;
	if (old_kind && attempt->view->runtime.release < COMGR_RELEASE)
		return attempt->object->version != 2;
	return (old_kind || text_after(id, "hipv4-")) && strstr(id, "-amdhsa--");
}

static enum verdict test_entry(const struct attempt *attempt, struct buffer *reason)
{
	const struct code_object *object = attempt->object;

	if (!bundle_is_for_hip(attempt->bundle))
		return VERDICT_YES;
	if (!hip_finds_entry(attempt))
		return conclude(UNKNOWN, reason,
				"the code fits, but HIP may not take it from an entry named %s; "
				"rebuild with a current compiler",
				object->entry_id);
	if (!attempt->bundle->packed && object->entry_end > COMGR_TABLE_BYTES &&
	    attempt->view->runtime.release >= COMGR_RELEASE)
		return conclude(UNKNOWN, reason,
				"the code fits, but HIP may read only the first %d bytes of the "
				"bundle's table; rebuild for fewer targets",
				COMGR_TABLE_BYTES);
	return VERDICT_YES;
}

/* The first test with the worst verdict gives the reason. */
enum verdict attempt_load(const struct attempt *attempt, struct buffer *reason)
{
	static test_fn *const tests[] = { test_version, test_flags, test_compression, test_entry };
	enum verdict worst = test_format(attempt, reason);
	struct buffer said = { 0 };

	if (worst != VERDICT_YES)
		return worst;
	array_foreach(test, tests) {
		enum verdict verdict = (*test)(attempt, &said);

		if (verdict > worst) {
			worst = verdict;
			reason->len = 0;
			buffer_add(reason, said.data, said.len);
		}
		said.len = 0;
	}
	buffer_free(&said);
	return worst;
}
