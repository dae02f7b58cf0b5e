#include "proto/rocm/match.h"

#include "proto/rocm/kinship.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <sys/param.h>

enum {
	SCORE_IDENTICAL = 16,
	SCORE_PROCESSOR = 8,
	SCORE_RELATIVE = 4,
	SCORE_XNACK = 2,
	SCORE_SRAMECC = 1,
};

bool match_features(const struct target *code, const struct target *gpu)
{
	return (!code->sramecc || code->sramecc == gpu->sramecc) &&
	       (!code->xnack || code->xnack == gpu->xnack ||
		processor_has(gpu->processor, XNACK_ALWAYS));
}

const char *match_family(const struct view *view, const struct view_gpu *gpu)
{
	const struct processor *processor;
	const char *reported = json_get_text(gpu->gpu->json, "generic_family");

	if (!view->runtime.generic_targets)
		return NULL;
	if (!gpu->overridden && (reported || view->runtime.source == RUNTIME_NODE))
		return reported;
	processor = processor_by_name(gpu->target.processor);
	return processor ? processor->generic : NULL;
}

enum support match_finds_family(const struct view *view, const struct view_gpu *gpu)
{
	const char *family = match_family(view, gpu);
	unsigned int release = view->runtime.release;

	if (!family || view->route != ROUTE_BUNDLE)
		return support_if(family);
	/* HIP 6.4 has a list of each family's members, which is older than these two. */
	if (!runtime_is_since(&view->runtime, ROCM(7, 0)))
		return support_if(!text_has_word("gfx1152 gfx1153", " ", gpu->target.processor));
	/* Later ones ask for gfx906's family with a sramecc setting, which that family lacks. */
	if (gpu->target.sramecc && processor_by_name(family) && !processor_has(family, HAS_SRAMECC))
		return release == ROCM(7, 2) ? SUPPORT_NO : SUPPORT_UNKNOWN;
	return SUPPORT_YES;
}

static unsigned int relaxed_score(const struct target *code, const struct target *gpu)
{
	bool same = !strcmp(code->processor, gpu->processor);

	if (code->abi != ABI_HSA ||
	    kinship_of(code->processor, gpu->processor) > KINSHIP_RELATIVE ||
	    !match_features(code, gpu))
		return 0;
	if (target_equal(code, gpu))
		return SCORE_IDENTICAL;
	return (same ? SCORE_PROCESSOR : SCORE_RELATIVE) + (code->xnack ? SCORE_XNACK : 0) +
	       (code->sramecc ? SCORE_SRAMECC : 0);
}

static struct choice best_scoring(const struct target *gpu, const struct target *targets,
				  size_t count)
{
	struct choice best = { .verdict = VERDICT_NO };

	for (size_t i = 0; i < count; i++) {
		unsigned int score = relaxed_score(&targets[i], gpu);

		if (score > best.score)
			best = (struct choice){ VERDICT_YES, true, i, score };
	}
	return best;
}

/* The stock runtime takes the first that fits, however much better a later one does. */
static struct choice first_for(const char *processor, const struct target *gpu,
			       const struct target *targets, size_t count)
{
	for (size_t i = 0; processor && i < count; i++)
		if (targets[i].abi == ABI_HSA && !strcmp(targets[i].processor, processor) &&
		    match_features(&targets[i], gpu))
			return (struct choice){ VERDICT_YES, true, i, 0 };
	return (struct choice){ .verdict = VERDICT_NO };
}

/* For code that the runtime falls back on only if it has @support for that. */
static struct choice first_if(enum support support, const char *processor, const struct target *gpu,
			      const struct target *targets, size_t count)
{
	struct choice choice =
		first_for(support == SUPPORT_NO ? NULL : processor, gpu, targets, count);

	if (choice.found && support == SUPPORT_UNKNOWN)
		choice.verdict = VERDICT_UNKNOWN;
	return choice;
}

/* An override makes the runtime load code that the real processor may not be able to execute. */
static enum verdict judge_override(const struct view_gpu *gpu, const struct target *code)
{
	const char *own = gpu->gpu->target.processor;
	const struct processor *processor = processor_by_name(own);
	enum kinship kinship = kinship_of(gpu->target.processor, own);

	if (kinship == KINSHIP_FOREIGN)
		return VERDICT_NO;
	if (kinship <= KINSHIP_RELATIVE ||
	    (processor && processor->generic && !strcmp(processor->generic, code->processor)))
		return VERDICT_YES;
	return VERDICT_UNKNOWN;
}

struct choice match_choose(const struct view *view, const struct view_gpu *gpu,
			   const struct target *targets, size_t count)
{
	const struct target *id = &gpu->target;
	struct choice choice;

	if (view->runtime.source == RUNTIME_NONE)
		return (struct choice){ .verdict = VERDICT_UNKNOWN };
	if (gpu->known == SUPPORT_NO)
		return (struct choice){ .verdict = VERDICT_NO };
	choice = view->job.policy == POLICY_RELAXED ? best_scoring(id, targets, count)
						    : first_for(id->processor, id, targets, count);
	if (!choice.found)
		choice = first_if(match_finds_family(view, gpu), match_family(view, gpu), id,
				  targets, count);
	if (!choice.found)
		choice = first_if(view->runtime.spirv, TARGET_SPIRV, id, targets, count);
	if (choice.found && gpu->known == SUPPORT_UNKNOWN)
		choice.verdict = VERDICT_UNKNOWN;
	if (choice.found && gpu->overridden)
		choice.verdict = MAX(choice.verdict, judge_override(gpu, &targets[choice.target]));
	return choice;
}
