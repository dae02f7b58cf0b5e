/* What do the device masks and overrides in the environment leave of the GPUs? */
#include "client/cli/doctor/steps.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#define ROCR_MASK "ROCR_VISIBLE_DEVICES"
#define HIP_MASK "HIP_VISIBLE_DEVICES"
#define CUDA_MASK "CUDA_VISIBLE_DEVICES"
#define OVERRIDE "HSA_OVERRIDE_GFX_VERSION"

static json_t *environment_of(const json_t *params)
{
	return json_object_get(json_object_get(params, "caller"), "env");
}

/* How far the GPUs get: 0 if none passes the first mask, and 2 if a program sees one. */
static int progress_of(const struct view *view)
{
	return view->visible_count ? 2 : view->opened_count ? 1 : 0;
}

/* The progress without the variables in @names, which are separated by spaces. */
static int progress_without(const struct situation *situation, const char *names)
{
	json_t *params = json_deep_copy(situation->params);
	const char *name;
	struct error ignored;
	struct view view;
	size_t len;
	int progress = 0;

	while ((name = text_next_word(&names, " ", &len)))
		json_object_deln(environment_of(params), name, len);
	if (view_init(&view, situation->inventory, params, &ignored) == 0)
		progress = progress_of(&view);
	view_free(&view);
	json_decref(params);
	return progress;
}

/* Adds the names of the variables that are set and start with @prefix. */
static void add_names(const struct situation *situation, const char *prefix, struct buffer *names)
{
	const char *name;
	json_t *value;

	json_object_foreach(environment_of(situation->params), name, value) {
		if (text_after(name, prefix)) {
			buffer_separate(names, " ");
			buffer_puts(names, name);
		}
	}
}

/*
 * Finds the variables that are to blame: those of one kind if that is enough, or else all. ROCr's
 * mask is tried last, since a scheduler has often set it to keep a job to its own GPUs.
 */
static void find_culprits(const struct situation *situation, struct buffer *culprits)
{
	static const char *const attempts[][5] = {
		{ HIP_MASK },
		{ CUDA_MASK },
		{ HIP_MASK, CUDA_MASK },
		{ OVERRIDE },
		{ HIP_MASK, CUDA_MASK, OVERRIDE },
		{ ROCR_MASK },
		{ HIP_MASK, CUDA_MASK, OVERRIDE, ROCR_MASK },
	};
	int best = progress_of(&situation->view);

	array_foreach(attempt, attempts) {
		struct buffer names = { 0 };
		int progress;

		for (const char *const *prefix = *attempt; *prefix; prefix++)
			add_names(situation, *prefix, &names);
		progress = progress_without(situation, buffer_text(&names));
		if (progress > best) {
			best = progress;
			culprits->len = 0;
			buffer_puts(culprits, buffer_text(&names));
		}
		buffer_free(&names);
	}
}

static void list_variables(const struct situation *situation, struct finding *out)
{
	const char *name;
	json_t *value;

	json_object_foreach(environment_of(situation->params), name, value) {
		buffer_separate(&out->text, " ");
		buffer_printf(&out->text, "%s='%.200s'", name, json_string_value(value));
	}
	if (!out->text.len)
		finding_add(out, STATUS_OK, "no mask or override is set");
}

static void explain_masks(const struct view *view, struct finding *out)
{
	const char *hip = job_getenv(&view->job, HIP_MASK),
		   *cuda = job_getenv(&view->job, CUDA_MASK);

	if (hip && *hip && cuda && strcmp(hip, cuda) != 0)
		finding_add(out, STATUS_WARNING, "HIP ignores " CUDA_MASK " beside its own mask");
	if (!job_getenv(&view->job, ROCR_MASK) || (!hip && !cuda) || !view->opened_count)
		return;
	finding_add(out, STATUS_WARNING,
		    "two masks filter one after the other: " ROCR_MASK " leaves ");
	finding_name_gpus(out, list_indices(view->opened, view->opened_count));
	buffer_printf(&out->text, ", and %s counts from 0 among those, which leaves ",
		      hip ? HIP_MASK : CUDA_MASK);
	if (view->visible_count)
		finding_name_gpus(out, list_indices(view->gpus, view->visible_count));
	else
		buffer_puts(&out->text, "none");
}

static void explain_overrides(const struct situation *situation, struct finding *out)
{
	const struct view *view = &situation->view;
	const struct view_gpu *example = NULL;
	size_t broken = 0;

	for (const struct view_gpu *gpu = view->gpus; gpu < view->gpus + view->visible_count;
	     gpu++) {
		if (gpu->overridden && (!example || (!broken && is_broken_by_override(gpu))))
			example = gpu;
		broken += is_broken_by_override(gpu);
	}
	if (!example)
		return;
	finding_add(out, broken == view->visible_count ? STATUS_FAILED : STATUS_WARNING,
		    "the override makes %s pass for %s%s", example->gpu->target.processor,
		    example->target.processor, broken ? ", whose code it cannot execute" : "");
	if (broken) {
		buffer_puts(&out->command, "unset");
		add_names(situation, OVERRIDE, &out->command);
	}
}

void step_environment(const struct situation *situation, struct finding *out)
{
	const struct view *view = &situation->view;
	struct buffer culprits = { 0 };

	list_variables(situation, out);
	if (!situation->has_view)
		return;
	explain_masks(view, out);
	explain_overrides(situation, out);
	/* The program may bring a ROCm that knows the GPUs which the masks have chosen. */
	if (view->visible_count || (situation->path && situation_needs_other_rocm(situation)))
		return;
	find_culprits(situation, &culprits);
	if (culprits.len) {
		finding_add(out, STATUS_FAILED, "%s", view->why_empty.message);
		buffer_printf(&out->command, "unset %s", buffer_text(&culprits));
	}
	buffer_free(&culprits);
}
