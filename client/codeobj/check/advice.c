#include "client/codeobj/check/advice.h"

#include "proto/rocm/match.h"
#include "proto/util/text.h"

#include <sys/param.h>

/* Whether every part would have code for @gpu, which is the real one in another setting. */
static bool all_have_code(const struct gpu_question *question, const struct buffer *deciding,
			  const struct view_gpu *gpu)
{
	records_foreach(struct part_verdict, one, *deciding)
		if (one->targets.len &&
		    !match_choose(question->view, gpu, (const struct target *)one->targets.data,
				  one->targets.len / sizeof(struct target))
			     .found)
			return false;
	return true;
}

static bool fails(const struct part_verdict *verdict)
{
	return verdict->judgement.verdict == VERDICT_NO;
}

/* A setting applies to the whole process, so it has to cure every part and break none. */
static void find_xnack(const struct gpu_question *question, const struct buffer *deciding,
		       struct cures *out)
{
	struct view_gpu gpu = *question->gpu;

	records_foreach(struct part_verdict, one, *deciding) {
		if (fails(one) && !one->judgement.cures.xnack)
			return;
		if (fails(one))
			gpu.target.xnack = one->judgement.cures.xnack;
	}
	if (gpu.target.xnack != question->gpu->target.xnack &&
	    all_have_code(question, deciding, &gpu))
		out->xnack = gpu.target.xnack;
}

static bool override_suits_all(const struct gpu_question *question, const struct buffer *deciding,
			       const char *override)
{
	struct view_gpu gpu = *question->gpu;
	struct gfx_version version;

	if (!override_parse(override, &version))
		return false;
	gfx_version_to_name(version, gpu.target.processor);
	gpu.target.sramecc = FEATURE_UNSTATED;
	gpu.overridden = true;
	gpu.known = gpu.hsa_known = SUPPORT_YES;
	return all_have_code(question, deciding, &gpu);
}

static void find_override(const struct gpu_question *question, const struct buffer *deciding,
			  struct cures *out)
{
	const char *tried = "";

	records_foreach(struct part_verdict, one, *deciding)
		if (fails(one) && !*one->judgement.cures.override)
			return;
	records_foreach(struct part_verdict, one, *deciding) {
		const struct cures *cures = &one->judgement.cures;

		if (!fails(one) || !strcmp(tried, cures->override))
			continue;
		tried = cures->override;
		if (override_suits_all(question, deciding, tried)) {
			memcpy(out->override, cures->override, sizeof(out->override));
			memcpy(out->override_mask, cures->override_mask,
			       sizeof(out->override_mask));
			out->override_unofficial = cures->override_unofficial;
			return;
		}
	}
}

/* Adds what one part needs to what the others do. */
static void add_needs(const struct part_verdict *one, struct cures *all)
{
	const struct cures *cures = &one->judgement.cures;

	all->unset_override |= cures->unset_override;
	all->later_release |= cures->later_release;
	all->release = MAX(all->release, cures->release);
	if (cures->last_release && (!all->last_release || cures->last_release < all->last_release))
		all->last_release = cures->last_release;
	if (!one->part->installed && !*all->rebuild)
		memcpy(all->rebuild, cures->rebuild, sizeof(all->rebuild));
}

enum remedy {
	INSTALL_DEVICE_PACKAGE = 1 << 0,
	INSTALL_PYTORCH_DEVICE_PACKAGE = 1 << 1,
	INSTALL_OTHER_BUILD = 1 << 2,
	INSTALL_PYTORCH = 1 << 3,
	INSTALL_LIBRARY = 1 << 4,
};

static unsigned int remedy_for(const struct part_verdict *verdict)
{
	const struct part *part = verdict->part;

	if (part->kind == PART_WRONG_BUILD)
		return INSTALL_PYTORCH;
	if (part->kind == PART_MISSING)
		return INSTALL_LIBRARY;
	if (verdict->judgement.needs_device_package)
		return text_after(part_name(part), "libtorch") ? INSTALL_PYTORCH_DEVICE_PACKAGE
							       : INSTALL_DEVICE_PACKAGE;
	return part->installed && *verdict->judgement.cures.rebuild ? INSTALL_OTHER_BUILD : 0;
}

static void explain_remedies(unsigned int remedies, const struct cures *cures,
			     const char *processor, struct buffer *out)
{
	if (remedies & INSTALL_DEVICE_PACKAGE)
		buffer_printf(
			cure_clause(out),
			"install ROCm's device package, as with pip install 'rocm[device-%s]'",
			processor);
	if (remedies & INSTALL_PYTORCH_DEVICE_PACKAGE)
		buffer_printf(cure_clause(out),
			      "install PyTorch's device package, amd-torch-device-%s", processor);
	if (remedies & INSTALL_OTHER_BUILD)
		buffer_printf(cure_clause(out), "%sinstall another build, one for %s",
			      cures_or(cures), processor);
	if (remedies & INSTALL_PYTORCH)
		buffer_puts(cure_clause(out),
			    "install a ROCm build of PyTorch, whose version has +rocm");
	if (remedies & INSTALL_LIBRARY)
		buffer_puts(cure_clause(out),
			    "install what is missing, or set LD_LIBRARY_PATH as the job does");
}

void advice_add(const struct gpu_question *question, const struct buffer *deciding,
		struct buffer *out)
{
	struct cures all = { 0 };
	unsigned int remedies = 0;

	records_foreach(struct part_verdict, one, *deciding) {
		add_needs(one, &all);
		remedies |= remedy_for(one);
	}
	find_xnack(question, deciding, &all);
	find_override(question, deciding, &all);
	cures_explain(&all, out);
	explain_remedies(remedies, &all, question->gpu->gpu->target.processor, out);
}
