#include "proto/rocm/view.h"

#include "proto/model/problem.h"
#include "proto/rocm/mask.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/wire/protocol.h"

#include <stdio.h>

#define OVERRIDE "HSA_OVERRIDE_GFX_VERSION"

/* The runtime would start with no GPU at all. */
#define no_gpus(view, ...) ((view)->count = 0, error_set(&(view)->why_empty, false, __VA_ARGS__))

/* Starts looking where the last hit was, since both lists are nearly always sorted. */
static bool lists_minor(const json_t *minors, int minor, size_t *cursor)
{
	size_t count = json_array_size(minors);

	for (size_t tried = 0; tried < count; tried++, *cursor = (*cursor + 1) % count)
		if (json_integer_value(json_array_get(minors, *cursor)) == minor)
			return true;
	return false;
}

static bool add_openable_gpus(struct view *view)
{
	const json_t *open = json_object_get(view->job.caller, "render_nodes");
	const json_t *forbidden = json_object_get(view->job.caller, "forbidden_render_nodes");
	size_t open_cursor = 0, forbidden_cursor = 0;
	bool kfd = job_can_open_kfd(&view->job);

	for (size_t i = 0; i < view->inventory->gpu_count; i++) {
		const struct gpu *gpu = &view->inventory->gpus[i];
		int minor = gpu->render_minor;

		if (minor >= 0 && !kfd)
			return no_gpus(view, "this process cannot open " KFD_DEVICE
					     "; join its group, or pass it into the container");
		if (minor >= 0 && lists_minor(forbidden, minor, &forbidden_cursor))
			return no_gpus(view,
				       "this process has no permission on " RENDER_NODE_PREFIX
				       "%d, which stops the runtime; join that file's group",
				       minor);
		if (minor >= 0 && open && !lists_minor(open, minor, &open_cursor))
			continue;
		view->gpus[view->count] =
			(struct view_gpu){ gpu, gpu->target,
					   .rocr_index = (unsigned int)view->count };
		view->count++;
	}
	return view->count || no_gpus(view, "this process can open no GPU's render node");
}

/* One mode holds for all of a process's GPUs, so any of them can veto xnack. */
static enum feature settle_xnack(struct view *view)
{
	enum feature mode = FEATURE_OFF;

	view->xnack_switchable = true;
	for (size_t i = 0; i < view->count; i++) {
		const struct target *own = &view->gpus[i].target;
		struct gfx_version version = { 0 };

		gfx_version_from_name(own->processor, &version);
		if (own->xnack == FEATURE_ON)
			mode = FEATURE_ON;
		else if (version.major >= 9 &&
			 !processor_has(own->processor, XNACK_PER_PROCESS | XNACK_ALWAYS))
			view->xnack_switchable = false;
	}
	if (view->job.xnack == FEATURE_OFF || (view->job.xnack && view->xnack_switchable))
		return view->job.xnack;
	return mode;
}

static const char *override_for(const struct view *view, const struct view_gpu *gpu)
{
	const char *value = view->job.override;
	json_int_t node = json_get_int(gpu->gpu->json, "kfd_node", -1);
	char name[64];

	/* The runtime numbers only the nodes that it can open. */
	if (!value && view->runtime.release >= ROCM(6, 3) && node >= 0 &&
	    json_object_size(json_object_get(view->job.caller, "env"))) {
		snprintf(name, sizeof(name), OVERRIDE "_%lld",
			 node - (gpu->gpu->index - gpu->rocr_index));
		value = job_getenv(&view->job, name);
	}
	return value ? value : job_getenv(&view->job, OVERRIDE);
}

static bool apply_overrides(struct view *view)
{
	for (size_t i = 0; i < view->count; i++) {
		struct view_gpu *gpu = &view->gpus[i];
		const char *value = override_for(view, gpu);
		struct gfx_version version;

		if (!value)
			continue;
		if (!override_parse(value, &version))
			return no_gpus(view,
				       OVERRIDE
				       "='%.40s' stops the runtime; it takes the form 10.3.0",
				       value);
		gfx_version_to_name(version, gpu->target.processor);
		if (version.minor > 15 || version.stepping > 15)
			snprintf(gpu->target.processor, PROCESSOR_NAME_MAX, "%s", "gfx?");
		gpu->overridden = strcmp(gpu->target.processor, gpu->gpu->target.processor) != 0;
	}
	return true;
}

static void set_features(const struct view *view, struct view_gpu *gpu, enum feature xnack)
{
	const char *sramecc = job_getenv(&view->job, "HSA_ENABLE_SRAMECC");
	struct target *target = &gpu->target;

	if (gpu->overridden || !gpu->gpu->usable) {
		target->xnack =
			processor_has(target->processor, HAS_XNACK) ? xnack : FEATURE_UNSTATED;
		if (!processor_has(target->processor, HAS_SRAMECC))
			target->sramecc = FEATURE_UNSTATED;
		else if (!target->sramecc)
			target->sramecc = FEATURE_OFF;
	}
	if (target->xnack)
		target->xnack = xnack;
	if (target->sramecc && sramecc && view->runtime.release >= ROCM(5, 7) &&
	    (!strcmp(sramecc, "0") || !strcmp(sramecc, "1")))
		target->sramecc = *sramecc == '1' ? FEATURE_ON : FEATURE_OFF;
}

/* Whether the runtime makes an agent of it. A release that the job names gets to say why not. */
static bool becomes_agent(const struct view *view, struct view_gpu *gpu)
{
	const json_t *json = gpu->gpu->json;

	gpu->known = SUPPORT_YES;
	if (!gpu->gpu->usable && !json_is(json, "unusable_reason", PROBLEM_GPU_UNSUPPORTED) &&
	    !json_is(json, "unusable_reason", PROBLEM_RUNTIME_NOT_FOUND))
		return false;
	if (!view->runtime.named && !gpu->overridden)
		return gpu->gpu->usable;
	gpu->known = runtime_knows(&view->runtime, gpu->target.processor);
	return *gpu->target.processor && (view->runtime.named || gpu->known == SUPPORT_YES);
}

static bool keep_agents(struct view *view, enum feature xnack)
{
	const struct view_gpu first = view->gpus[0];
	const char *reason = json_get_text(first.gpu->json, "unusable_reason");
	const char *message =
		json_get_text(problems_find(view->inventory->problems, reason), "message");
	char label[RUNTIME_LABEL_MAX];
	size_t kept = 0;

	for (size_t i = 0; i < view->count; i++) {
		set_features(view, &view->gpus[i], xnack);
		if (becomes_agent(view, &view->gpus[i]))
			view->gpus[kept++] = view->gpus[i];
	}
	view->count = kept;
	if (!kept && first.overridden)
		return no_gpus(view, OVERRIDE " asks for %s, which %s does not know; unset it",
			       first.target.processor, runtime_label(&view->runtime, label));
	return kept || no_gpus(view, "%s", message ? message : "no GPU is usable");
}

static void build(struct view *view)
{
	const json_t *problem = json_array_get(view->inventory->problems, 0);
	const char *message = json_get_text(problem, "message");
	enum feature xnack;

	if (!view->inventory->gpu_count) {
		error_format(&view->why_empty, "%s", message ? message : "the node has no GPU");
		return;
	}
	if (!add_openable_gpus(view))
		return;
	xnack = settle_xnack(view);
	if (apply_overrides(view) && mask_apply_rocr(view) && keep_agents(view, xnack))
		mask_apply_hip(view);
}

int view_init(struct view *view, const struct inventory *inventory, const json_t *params,
	      struct error *err)
{
	const json_t *problems = inventory->problems;
	int r;

	view->inventory = inventory;
	view->count = 0;
	view->gpus = NULL;
	r = job_parse(params, &view->job, err);
	if (r < 0)
		return r;
	/* A job that brings its own runtime needs none on the node: sysfs tells enough. */
	if (!view->job.release || !problems_find(problems, PROBLEM_RUNTIME_NOT_FOUND) ||
	    inventory_is_pending(inventory))
		r = inventory_require_known(inventory, err);
	if (r < 0)
		return r;
	runtime_from_json(json_object_get(inventory->json, "runtime"), view->job.release,
			  &view->runtime);
	view->gpus = xreallocarray(NULL, inventory->gpu_count, sizeof(*view->gpus));
	build(view);
	return 0;
}

void view_free(struct view *view)
{
	free(view->gpus);
}

json_t *view_new_entry(const struct view *view, const struct view_gpu *gpu)
{
	json_t *entry = json_object();

	json_put(entry, "index", json_integer(gpu->gpu->index));
	json_put(entry, "visible_index", view->job.caller ? json_integer(gpu - view->gpus) : NULL);
	return entry;
}
