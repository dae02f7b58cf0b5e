#include "proto/rocm/cure.h"

#include "proto/rocm/kinship.h"
#include "proto/rocm/match.h"

#include <stdio.h>

/* Each function gets a copy of its own, and changes it to see what would happen. */
struct cure_trial {
	struct view view;
	struct view_gpu gpu;
	const struct target *targets;
	size_t count;
};

static enum verdict judge(const struct cure_trial *trial)
{
	return match_choose(&trial->view, &trial->gpu, trial->targets, trial->count).verdict;
}

static struct cure_trial without_override(struct cure_trial trial)
{
	enum feature xnack = trial.gpu.target.xnack;

	trial.gpu.target = trial.gpu.gpu->target;
	trial.gpu.overridden = false;
	if (trial.gpu.target.xnack && xnack)
		trial.gpu.target.xnack = xnack;
	trial.gpu.known = runtime_knows(&trial.view.runtime, trial.gpu.target.processor);
	return trial;
}

static void find_xnack(struct cure_trial trial, struct cures *out)
{
	bool turn_on = trial.gpu.target.xnack == FEATURE_OFF;

	if (!trial.gpu.target.xnack || (turn_on && !trial.view.xnack_switchable))
		return;
	trial.gpu.target.xnack = turn_on ? FEATURE_ON : FEATURE_OFF;
	if (judge(&trial) == VERDICT_YES)
		out->xnack = trial.gpu.target.xnack;
}

/* An unofficial override is a risk, which only the GPUs that need it should run. */
static bool override_suits(const char *processor, const struct view_gpu *cured,
			   const struct view_gpu *other)
{
	const char *own = other->gpu->target.processor;

	return !strcmp(own, cured->gpu->target.processor) ||
	       kinship_of(processor, own) <= KINSHIP_RELATIVE;
}

/* The mask is made of GPUs that the job sees now, so that it shows none that are not the job's. */
static void find_mask(const struct cure_trial *trial, const char *processor, struct cures *out)
{
	size_t len = 0, room = sizeof(out->override_mask);
	bool needed = false;

	for (size_t i = 0; i < trial->view.opened_count; i++)
		needed |= !override_suits(processor, &trial->gpu, &trial->view.opened[i]);
	for (size_t i = 0; needed && i < trial->view.count && len + sizeof(",4294967295") < room;
	     i++)
		if (override_suits(processor, &trial->gpu, &trial->view.gpus[i]))
			len += (size_t)snprintf(out->override_mask + len, room - len, "%s%u",
						len ? "," : "", trial->view.gpus[i].rocr_index);
}

static void find_override(const struct cure_trial *trial, struct cures *out)
{
	/* None of these processors has sramecc, and all or none of a generation has xnack. */
	const struct target disguised = { .xnack = trial->gpu.target.xnack };
	enum kinship closest = KINSHIP_DOUBTFUL;
	const char *best = NULL;
	struct gfx_version version;

	for (const struct target *code = trial->targets; code < trial->targets + trial->count;
	     code++) {
		enum kinship kinship =
			kinship_of(code->processor, trial->gpu.gpu->target.processor);

		if (kinship != KINSHIP_SAME && kinship < closest && code->abi == ABI_HSA &&
		    match_features(code, &disguised) &&
		    runtime_knows(&trial->view.runtime, code->processor) == SUPPORT_YES) {
			closest = kinship;
			best = code->processor;
		}
	}
	if (!best || !gfx_version_from_name(best, &version))
		return;
	snprintf(out->override, sizeof(out->override), "%u.%u.%u", version.major, version.minor,
		 version.stepping);
	out->override_unofficial = closest == KINSHIP_UNOFFICIAL;
	find_mask(trial, best, out);
}

static void find_release_for_gpu(const struct cure_trial *trial, struct cures *out)
{
	unsigned int first = runtime_first_release(trial->gpu.target.processor);
	unsigned int last = runtime_last_release(trial->gpu.target.processor);

	if (last && trial->view.runtime.release > last)
		out->last_release = last;
	else if (first > trial->view.runtime.release)
		out->release = first;
	else
		out->later_release = true;
}

/* Generic code and SPIR-V came with one release, and the next put some of its misses right. */
static void find_release_for_code(struct cure_trial trial, struct cures *out)
{
	static const unsigned int releases[] = { GENERIC_RELEASE, ROCM(7, 0) };
	unsigned int current = trial.view.runtime.release;

	array_foreach(release, releases) {
		runtime_from_release(NULL, *release, &trial.view.runtime);
		/* Whether SPIR-V is compiled depends on the build from then on, not the release. */
		if (current >= SPIRV_RELEASE)
			trial.view.runtime.spirv = SUPPORT_NO;
		if (*release > current && judge(&trial) != VERDICT_NO) {
			out->release = *release;
			return;
		}
	}
}

/* A compiler refuses to mix gfx90a with gfx90a:xnack+, so state what the list already states. */
static void find_rebuild(struct cure_trial trial, struct cures *out)
{
	struct target wanted = trial.gpu.target;
	const struct target *near = target_find(trial.targets, trial.count, wanted.processor);
	char id[TARGET_ID_MAX];

	trial.gpu.known = SUPPORT_YES;
	if (judge(&trial) != VERDICT_NO)
		return;
	if (!near || !near->xnack)
		wanted.xnack = FEATURE_UNSTATED;
	if (!near || !near->sramecc)
		wanted.sramecc = FEATURE_UNSTATED;
	snprintf(out->rebuild, sizeof(out->rebuild), "--offload-arch=%s",
		 target_format(&wanted, id));
}

void cures_find(const struct view *view, const struct view_gpu *gpu, const struct target *targets,
		size_t count, struct cures *out)
{
	struct cure_trial trial = { *view, *gpu, targets, count };

	*out = (struct cures){ 0 };
	if (gpu->overridden) {
		struct cure_trial own = without_override(trial);

		out->unset_override = judge(&own) != VERDICT_NO ||
				      kinship_of(gpu->target.processor, own.gpu.target.processor) >
					      KINSHIP_UNOFFICIAL;
		if (out->unset_override)
			trial = own;
	}
	if (judge(&trial) != VERDICT_NO)
		return;
	find_xnack(trial, out);
	find_override(&trial, out);
	if (trial.gpu.known == SUPPORT_NO)
		find_release_for_gpu(&trial, out);
	else
		find_release_for_code(trial, out);
	find_rebuild(trial, out);
}

static void explain_override(const struct cures *cures, struct buffer *out)
{
	buffer_printf(cure_clause(out), "%s with HSA_OVERRIDE_GFX_VERSION=%s",
		      cures->override_unofficial ? "code of its generation loads"
						 : "the code of a relative runs",
		      cures->override);
	if (*cures->override_mask)
		buffer_printf(out,
			      " and ROCR_VISIBLE_DEVICES=%s as the only mask, to hide the GPUs "
			      "that the override would break",
			      cures->override_mask);
	if (cures->override_unofficial)
		buffer_puts(out, " (unofficial: some kernels may fail)");
}

const char *cures_or(const struct cures *cures)
{
	return cures->xnack || *cures->override ? "or " : "";
}

void cures_explain(const struct cures *cures, struct buffer *out)
{
	if (cures->unset_override)
		buffer_puts(cure_clause(out), "the override is the cause: unset it");
	if (cures->xnack)
		buffer_printf(cure_clause(out), "it runs with HSA_XNACK=%d",
			      cures->xnack == FEATURE_ON);
	if (*cures->override)
		explain_override(cures, out);
	if (cures->release)
		buffer_printf(cure_clause(out), "it needs ROCm " RELEASE_FORMAT " or later",
			      RELEASE_PARTS(cures->release));
	if (cures->last_release)
		buffer_printf(cure_clause(out), "it needs ROCm " RELEASE_FORMAT " or earlier",
			      RELEASE_PARTS(cures->last_release));
	if (cures->later_release)
		buffer_puts(cure_clause(out), "it needs a later release");
	if (*cures->rebuild)
		buffer_printf(cure_clause(out), "%srebuild with %s", cures_or(cures),
			      cures->rebuild);
}
