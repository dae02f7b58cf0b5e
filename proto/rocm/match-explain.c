/* The words that go with a choice. A cure is offered only after trying it with match_choose(). */
#include "proto/rocm/match.h"

struct question {
	const struct view *view;
	const struct view_gpu *gpu;
	const struct target *targets;
	size_t count;
};

static bool would_run(const struct question *q, const struct view *view, const struct view_gpu *gpu)
{
	return match_choose(view, gpu, q->targets, q->count).verdict == VERDICT_YES;
}

static void explain_choice(const struct question *q, struct choice choice, struct buffer *out)
{
	const char *code = q->targets[choice.target].processor, *own = q->gpu->target.processor;
	char label[RUNTIME_LABEL_MAX];

	if (q->gpu->known == SUPPORT_UNKNOWN)
		buffer_printf(out, "the code fits, but whether %s knows %s is not on record",
			      runtime_label(&q->view->runtime, label), own);
	else if (choice.verdict == VERDICT_UNKNOWN)
		buffer_printf(out,
			      "%s is in %s, but HIP may miss that entry, since only the GPU has "
			      "sramecc; --offload-arch=%s is sure to work",
			      own, code, own);
	else if (!strcmp(code, own))
		buffer_puts(out, "built for this processor");
	else if (!strcmp(code, TARGET_SPIRV))
		buffer_puts(out, "SPIR-V, compiled when it is loaded");
	else if (processor_is_generic(code))
		buffer_puts(out, "built for its generic family");
	else
		buffer_puts(out, "built for a relative, which the relaxed policy accepts");
	if (q->gpu->overridden)
		buffer_printf(out, ", given HSA_OVERRIDE_GFX_VERSION (it is a %s)",
			      q->gpu->gpu->target.processor);
}

static const struct target *find_processor(const struct question *q, const char *processor)
{
	for (size_t i = 0; processor && i < q->count; i++)
		if (!strcmp(q->targets[i].processor, processor))
			return &q->targets[i];
	return NULL;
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

static void explain_miss(const struct question *q, struct buffer *out)
{
	const struct target *id = &q->gpu->target, *near = find_processor(q, id->processor);
	char label[RUNTIME_LABEL_MAX];

	if (!near)
		near = find_processor(q, match_family(q->view, q->gpu));
	if (q->gpu->known == SUPPORT_NO)
		buffer_printf(out, "%s does not know %s", runtime_label(&q->view->runtime, label),
			      id->processor);
	else if (near)
		explain_near_miss(near, id, out);
	else
		buffer_printf(out, "there is no code for %s", id->processor);
}

/* Returns whether the caller's own override is the cause. */
static bool cure_by_unsetting(const struct question *q, struct buffer *out)
{
	struct view_gpu own = *q->gpu;

	if (!own.overridden)
		return false;
	own.target = own.gpu->target;
	own.overridden = false;
	if (own.target.xnack && q->gpu->target.xnack)
		own.target.xnack = q->gpu->target.xnack;
	if (q->view->runtime.named)
		own.known = runtime_knows(&q->view->runtime, own.target.processor);
	else if (!own.gpu->usable)
		own.known = SUPPORT_NO;
	buffer_printf(out, "; HSA_OVERRIDE_GFX_VERSION makes this %s a %s", own.target.processor,
		      q->gpu->target.processor);
	if (!would_run(q, q->view, &own))
		return false;
	buffer_puts(out, ", and is the cause: unset it");
	return true;
}

static void cure_by_xnack(const struct question *q, struct buffer *out)
{
	struct view_gpu other = *q->gpu;
	bool turn_on = other.target.xnack == FEATURE_OFF;

	if (!other.target.xnack || (turn_on && !q->view->xnack_switchable))
		return;
	other.target.xnack = turn_on ? FEATURE_ON : FEATURE_OFF;
	if (would_run(q, q->view, &other))
		buffer_printf(out, "; it runs with HSA_XNACK=%d", turn_on);
}

static void cure_by_override(const struct question *q, struct buffer *out)
{
	const struct target *own = &q->gpu->gpu->target;
	struct gfx_version version;

	for (size_t i = 0; i < q->count; i++) {
		const struct target *code = &q->targets[i];
		struct target disguised = { .xnack = q->gpu->target.xnack };

		/* No relative has sramecc, and all or none of a family has xnack. */
		if (code->abi == ABI_HSA && strcmp(code->processor, own->processor) != 0 &&
		    match_is_relative(code->processor, own->processor) &&
		    match_features(code, &disguised) &&
		    runtime_knows(&q->view->runtime, code->processor) == SUPPORT_YES &&
		    gfx_version_from_name(code->processor, &version)) {
			buffer_printf(
				out,
				"; its relative %s loads with HSA_OVERRIDE_GFX_VERSION=%u.%u.%u",
				code->processor, version.major, version.minor, version.stepping);
			return;
		}
	}
}

static void cure_by_upgrade(const struct question *q, struct buffer *out)
{
	unsigned int first = runtime_first_release(q->gpu->target.processor);
	struct view newer = { .job = q->view->job };
	struct choice choice;

	if (q->gpu->known == SUPPORT_NO && first)
		buffer_printf(out, "; it needs ROCm %u.%u or later", first / 100, first % 100);
	else if (q->gpu->known == SUPPORT_NO)
		buffer_puts(out, "; it needs a later release");
	if (q->gpu->known == SUPPORT_NO || q->view->runtime.generic_targets)
		return;
	runtime_from_json(NULL, ROCM(6, 4), &newer.runtime);
	choice = match_choose(&newer, q->gpu, q->targets, q->count);
	if (choice.verdict != VERDICT_NO)
		buffer_printf(out, "; the %s code needs ROCm 6.4 or later",
			      q->targets[choice.target].processor);
}

/* A compiler refuses to mix gfx90a with gfx90a:xnack+, so state what the list already states. */
static void cure_by_rebuild(const struct question *q, struct buffer *out)
{
	struct target wanted = q->gpu->target;
	const struct target *near = find_processor(q, wanted.processor);
	char id[TARGET_ID_MAX];

	if (!near || !near->xnack)
		wanted.xnack = FEATURE_UNSTATED;
	if (!near || !near->sramecc)
		wanted.sramecc = FEATURE_UNSTATED;
	buffer_printf(out, "; rebuild with --offload-arch=%s", target_format(&wanted, id));
}

void match_explain(const struct view *view, const struct view_gpu *gpu,
		   const struct target *targets, size_t count, struct choice choice,
		   struct buffer *reason)
{
	const struct question q = { view, gpu, targets, count };

	if (choice.verdict != VERDICT_NO) {
		explain_choice(&q, choice, reason);
		return;
	}
	explain_miss(&q, reason);
	if (cure_by_unsetting(&q, reason))
		return;
	cure_by_xnack(&q, reason);
	cure_by_override(&q, reason);
	cure_by_upgrade(&q, reason);
	if (gpu->known != SUPPORT_NO)
		cure_by_rebuild(&q, reason);
}
