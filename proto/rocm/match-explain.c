/* The words that go with a choice. */
#include "proto/rocm/kinship.h"
#include "proto/rocm/match.h"

static void explain_fit(const struct view *view, const struct view_gpu *gpu, const char *code,
			struct buffer *out)
{
	const char *own = gpu->target.processor;
	char label[RUNTIME_LABEL_MAX];

	runtime_label(&view->runtime, label);
	if (gpu->known == SUPPORT_UNKNOWN)
		buffer_printf(out, "the code fits, but whether %s knows %s is not on record", label,
			      own);
	else if (!strcmp(code, own))
		buffer_puts(out, "built for this processor");
	else if (!strcmp(code, TARGET_SPIRV) && view->runtime.spirv == SUPPORT_UNKNOWN)
		buffer_printf(out,
			      "SPIR-V, which loads only if the comgr of %s was built to compile "
			      "it, as AMD's is and Debian's is not",
			      label);
	else if (!strcmp(code, TARGET_SPIRV))
		buffer_puts(out, "SPIR-V, compiled when it is loaded");
	else if (!processor_is_generic(code))
		buffer_puts(out, "built for a relative, which the relaxed policy accepts");
	else if (match_finds_family(view, gpu) == SUPPORT_UNKNOWN)
		buffer_printf(out,
			      "%s is in %s, but HIP may miss that entry, since only the GPU has "
			      "sramecc; --offload-arch=%s is sure to work",
			      own, code, own);
	else
		buffer_puts(out, "built for its generic family");
}

static void explain_choice(const struct view *view, const struct view_gpu *gpu,
			   const struct target *code, enum verdict verdict, struct buffer *out)
{
	const char *real = gpu->gpu->target.processor;
	enum kinship kinship = kinship_of(gpu->target.processor, real);

	if (verdict == VERDICT_NO) {
		buffer_printf(out, "the code loads, but cannot run, since it is for %s",
			      code->processor);
		return;
	}
	explain_fit(view, gpu, code->processor, out);
	if (gpu->overridden)
		buffer_printf(out, ", given HSA_OVERRIDE_GFX_VERSION (it is a %s)", real);
	if (verdict == VERDICT_UNKNOWN && kinship == KINSHIP_UNOFFICIAL)
		buffer_puts(out, "; that override is unofficial: the code loads and mostly works, "
				 "but some kernels may fail");
	if (verdict == VERDICT_UNKNOWN && kinship == KINSHIP_DOUBTFUL)
		buffer_printf(out, "; the code loads, but may use instructions that a %s lacks",
			      real);
}

static void explain_near_miss(const struct target *code, const struct target *gpu,
			      struct buffer *out)
{
	char code_id[TARGET_ID_MAX], gpu_id[TARGET_ID_MAX];

	if (code->abi != ABI_HSA)
		buffer_printf(out, "the %s code is for a graphics driver, not ROCm",
			      code->processor);
	else
		buffer_printf(out, "the code is for %s, and the GPU is %s",
			      target_format(code, code_id), target_format(gpu, gpu_id));
}

static void explain_miss(const struct view *view, const struct view_gpu *gpu,
			 const struct target *targets, size_t count, struct buffer *out)
{
	const struct target *id = &gpu->target, *own = target_find(targets, count, id->processor);
	const struct target *generic = target_find(targets, count, match_family(view, gpu));
	char label[RUNTIME_LABEL_MAX];

	runtime_label(&view->runtime, label);
	if (gpu->known == SUPPORT_NO)
		view_explain_unknown(view, gpu, out);
	else if (!own && generic && match_finds_family(view, gpu) == SUPPORT_NO)
		buffer_printf(out, "the HIP of %s does not take %s code for a %s", label,
			      generic->processor, id->processor);
	else if (own || generic)
		explain_near_miss(own ? own : generic, id, out);
	else if (view->runtime.release >= SPIRV_RELEASE && view->route != ROUTE_HSA &&
		 target_find(targets, count, TARGET_SPIRV))
		buffer_printf(out,
			      "there is no code for %s, and the comgr of %s was built without "
			      "SPIR-V",
			      id->processor, label);
	else
		buffer_printf(out, "there is no code for %s", id->processor);
}

void match_explain(const struct view *view, const struct view_gpu *gpu,
		   const struct target *targets, size_t count, struct choice choice,
		   struct buffer *reason)
{
	if (view->runtime.source == RUNTIME_NONE)
		buffer_puts(reason, NO_RUNTIME_REASON);
	else if (choice.found)
		explain_choice(view, gpu, &targets[choice.target], choice.verdict, reason);
	else
		explain_miss(view, gpu, targets, count, reason);
	if (choice.verdict == VERDICT_NO && gpu->overridden)
		buffer_printf(reason, "; HSA_OVERRIDE_GFX_VERSION makes this %s a %s",
			      gpu->gpu->target.processor, gpu->target.processor);
}
