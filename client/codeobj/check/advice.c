#include "client/codeobj/check/advice.h"

#include "proto/rocm/match.h"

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

static void add_installing(const struct gpu_question *question, const struct buffer *deciding,
			   struct buffer *out)
{
	const char *processor = question->gpu->gpu->target.processor;
	bool device_package = false, other_build = false, pytorch = false, library = false;

	records_foreach(struct part_verdict, one, *deciding) {
		const struct judgement *judgement = &one->judgement;

		device_package |= judgement->needs_device_package;
		other_build |= one->part->installed && *judgement->cures.rebuild &&
			       !judgement->needs_device_package;
		pytorch |= one->part->kind == PART_WRONG_BUILD;
		library |= one->part->kind == PART_MISSING;
	}
	if (device_package)
		buffer_printf(out,
			      "; install the device package for %s, as with pip install "
			      "'rocm[device-%s]'",
			      processor, processor);
	if (other_build)
		buffer_printf(out, "; install another build, one for %s", processor);
	if (pytorch)
		buffer_puts(out, "; install a ROCm build of PyTorch, whose version has +rocm");
	if (library)
		buffer_puts(out,
			    "; install what is missing, or set LD_LIBRARY_PATH as the job does");
}

void advice_add(const struct gpu_question *question, const struct buffer *deciding,
		struct buffer *out)
{
	struct cures all = { 0 };

	records_foreach(struct part_verdict, one, *deciding)
		add_needs(one, &all);
	find_xnack(question, deciding, &all);
	find_override(question, deciding, &all);
	cures_explain(&all, out);
	add_installing(question, deciding, out);
}
