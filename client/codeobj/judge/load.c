/* What the HSA runtime's loader refuses. */
#include "client/codeobj/judge/chosen-code.h"

#include "proto/util/text.h"

static void test_format(const struct chosen_code *chosen, struct finding *out)
{
	const struct code_object *object = chosen->object;

	if (object->format == FORMAT_OTHER || object->version > CODE_OBJECT_VERSION_MAX)
		conclude(out, VERDICT_UNKNOWN, "the code is in an unsupported format");
	else if (object->version == 1)
		conclude(out, VERDICT_UNKNOWN, "code object v1 loads only in some programs");
	else if (object->format == FORMAT_SPIRV && !object->entry_id)
		conclude(out, VERDICT_UNKNOWN, "this SPIR-V is in no bundle, and may not be HIP's");
	else if (object->format == FORMAT_BITCODE && chosen->binary->dynamic &&
		 chosen->bundle->container == CONTAINER_OFFLOAD_BINARY)
		conclude(out, VERDICT_UNKNOWN,
			 "bitcode, which loads only if the OpenMP runtime can compile it");
	else if (object->format == FORMAT_BITCODE ||
		 (object_is_elf(object) && object->header.e_type == ET_REL) ||
		 chosen->bundle->container == CONTAINER_BUNDLE_SECTIONS)
		conclude(out, VERDICT_NO,
			 "not loadable yet: the %s still needs linking; check the linked program "
			 "or library",
			 object->format == FORMAT_BITCODE ? "bitcode" : "code");
	else if (object_is_elf(object) && !object->header.e_shoff)
		conclude(out, VERDICT_NO,
			 "the loader refuses a code object without a section table; do not strip "
			 "that");
}

static void test_version(const struct chosen_code *chosen, struct finding *out)
{
	const struct runtime *runtime = &chosen->view->runtime;
	unsigned int version = chosen->object->version;
	char label[RUNTIME_LABEL_MAX];

	if (!version || runtime->code_object_versions & 1U << version)
		return;
	runtime_label(runtime, label);
	if (!runtime->code_object_versions) {
		conclude(out, VERDICT_UNKNOWN,
			 "which code object versions %s loads is not known; give --rocm VERSION",
			 label);
		return;
	}
	conclude(out, VERDICT_NO, "%s does not load code object v%u", label, version);
	cure_by_version(chosen, &out->cures);
}

static bool exists_in_v2(const char *processor)
{
	struct gfx_version version = { 0 };

	gfx_version_from_name(processor, &version);
	return version.major < 9 ||
	       text_has_word("gfx900 gfx902 gfx904 gfx906 gfx90c", " ", processor);
}

/* The loader goes by the ELF flags, and after a refusal no other entry is tried. */
static void test_flags(const struct chosen_code *chosen, struct finding *out)
{
	const struct code_object *object = chosen->object;
	const struct target *own = &chosen->summary->target;
	struct choice choice = match_choose(chosen->view, chosen->gpu, own, 1);
	char label[TARGET_ID_MAX], id[TARGET_ID_MAX];

	if (!object_is_elf(object))
		return;
	if (processor_is_generic(own->processor) && !object->generic_version) {
		conclude(out, VERDICT_NO, "the loader refuses generic code of generic version 0");
	} else if (object->version == 2 && !exists_in_v2(own->processor)) {
		conclude(out, VERDICT_NO, "the loader knows no %s in code object v2",
			 own->processor);
	} else if (!choice.found) {
		conclude(out, VERDICT_NO,
			 "the entry labelled %s is chosen, but the loader refuses it as %s: ",
			 target_format(&object->label, label), target_format(own, id));
		match_explain(chosen->view, chosen->gpu, own, 1, choice, &out->reason);
		cures_find(chosen->view, chosen->gpu, own, 1, &out->cures);
	}
}

void run_tests(code_test *const *tests, const struct chosen_code *chosen, struct finding *out)
{
	for (; *tests && out->verdict != VERDICT_NO; tests++) {
		struct finding found = { 0 };

		(*tests)(chosen, &found);
		if (found.verdict > out->verdict) {
			buffer_free(&out->reason);
			*out = found;
		} else {
			buffer_free(&found.reason);
		}
	}
}

void test_load(const struct chosen_code *chosen, struct finding *out)
{
	static code_test *const tests[] = { test_version, test_flags, test_hip, NULL };

	test_format(chosen, out);
	if (out->verdict == VERDICT_YES)
		run_tests(tests, chosen, out);
}
