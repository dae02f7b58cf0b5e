#include "proto/rocm/match.h"

#include "proto/util/json.h"
#include "proto/util/text.h"

enum {
	SCORE_IDENTICAL = 16,
	SCORE_PROCESSOR = 8,
	SCORE_RELATIVE = 4,
	SCORE_XNACK = 2,
	SCORE_SRAMECC = 1,
};

static const struct {
	const char *gpus, *accept;
} relatives[] = {
	{ "gfx900 gfx902 gfx906 gfx909 gfx90c", "gfx900 gfx902 gfx909 gfx90c" },
	{ "gfx1011 gfx1012 gfx1013", "gfx1010" },
	{ "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
	  "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036" },
};

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { "yes", "unknown", "no" };

	return names[verdict];
}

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
	if (!gpu->overridden && (reported || !view->runtime.named))
		return reported;
	processor = processor_by_name(gpu->target.processor);
	return processor ? processor->generic : NULL;
}

bool match_is_relative(const char *code, const char *gpu)
{
	array_foreach(family, relatives)
		if (strstr(family->gpus, gpu) && text_has_word(family->gpus, " ", gpu))
			return text_has_word(family->accept, " ", code);
	return false;
}

static unsigned int relaxed_score(const struct target *code, const struct target *gpu)
{
	bool same = !strcmp(code->processor, gpu->processor);

	if (code->abi != ABI_HSA ||
	    (!same && !match_is_relative(code->processor, gpu->processor)) ||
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
			best = (struct choice){ VERDICT_YES, i, score };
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
			return (struct choice){ VERDICT_YES, i, 0 };
	return (struct choice){ .verdict = VERDICT_NO };
}

struct choice match_choose(const struct view *view, const struct view_gpu *gpu,
			   const struct target *targets, size_t count)
{
	const struct target *id = &gpu->target;
	const char *family = match_family(view, gpu);
	struct choice choice = { .verdict = VERDICT_NO };

	if (gpu->known == SUPPORT_NO)
		return choice;
	choice = view->job.policy == POLICY_RELAXED ? best_scoring(id, targets, count)
						    : first_for(id->processor, id, targets, count);
	if (choice.verdict == VERDICT_NO) {
		choice = first_for(family, id, targets, count);
		/* HIP asks for gfx906's family with a sramecc setting, which that family lacks. */
		if (choice.verdict == VERDICT_YES && id->sramecc && processor_by_name(family) &&
		    !processor_has(family, HAS_SRAMECC))
			choice.verdict = VERDICT_UNKNOWN;
	}
	if (choice.verdict == VERDICT_NO && view->runtime.spirv)
		choice = first_for(TARGET_SPIRV, id, targets, count);
	if (choice.verdict == VERDICT_YES && gpu->known == SUPPORT_UNKNOWN)
		choice.verdict = VERDICT_UNKNOWN;
	return choice;
}

bool match_same_kind(const struct view_gpu *a, const struct view_gpu *b)
{
	return target_equal(&a->target, &b->target) && a->known == b->known &&
	       target_equal(&a->gpu->target, &b->gpu->target) && a->gpu->usable == b->gpu->usable;
}

json_t *match_describe_runtime(const struct view *view)
{
	unsigned int release = view->runtime.release;

	return json_pack("{ss ss so*}", "source", view->runtime.named ? "named" : "node", "policy",
			 view->job.policy == POLICY_RELAXED ? "relaxed" : "stock", "rocm_release",
			 release ? json_sprintf("%u.%u", release / 100, release % 100) : NULL);
}
