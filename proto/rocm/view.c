#include "proto/rocm/view.h"

#include "proto/model/problem.h"
#include "proto/rocm/mask.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/wire/protocol.h"

#include <stdio.h>

#define OVERRIDE "HSA_OVERRIDE_GFX_VERSION"

#define MI210_VIRTUAL_FUNCTION 0x7410

/* Empties the view and yields false, for when the runtime would start with no GPU at all. */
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
		if (minor >= 0 ? open && !lists_minor(open, minor, &open_cursor)
			       : gpu_is_hidden(gpu->json))
			continue;
		view->gpus[view->count] =
			(struct view_gpu){ gpu, gpu->target,
					   .rocr_index = (unsigned int)view->count };
		view->count++;
	}
	return view->count || no_gpus(view, "this process can open no GPU's render node");
}

/* The driver refuses to turn xnack on for a virtual function of an MI200. */
static bool can_switch_xnack(const struct gpu *gpu)
{
	if (!strcmp(gpu->target.processor, "gfx90a"))
		return !json_get_bool(gpu->json, "virtual_function") &&
		       json_get_int(gpu->json, "chip_id", 0) != MI210_VIRTUAL_FUNCTION;
	return processor_has(gpu->target.processor, XNACK_PER_PROCESS | XNACK_ALWAYS);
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
		else if (version.major >= 9 && !can_switch_xnack(view->gpus[i].gpu))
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

	/* Only a GPU that the node's runtime knows has a target ID to start from. */
	if (gpu->overridden || !json_get_text(gpu->gpu->json, "target_id")) {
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

/* Whether it stays in the view. A ROCm that is not the node's keeps those that it does not know. */
static bool stays_in_view(const struct view *view, struct view_gpu *gpu)
{
	const struct runtime *runtime = &view->runtime;
	const json_t *json = gpu->gpu->json;

	if (!gpu->gpu->usable && !json_is(json, "unusable_reason", PROBLEM_GPU_UNSUPPORTED) &&
	    !json_is(json, "unusable_reason", PROBLEM_RUNTIME_NOT_FOUND))
		return false;
	if (runtime->source == RUNTIME_NODE && !gpu->overridden)
		gpu->hsa_known = support_if(gpu->gpu->usable);
	else
		gpu->hsa_known = runtime_hsa_knows(runtime, gpu->target.processor);
	gpu->known = runtime_hip_knows(runtime, gpu->target.processor, gpu->hsa_known);
	if (runtime->source == RUNTIME_NODE)
		return gpu->hsa_known == SUPPORT_YES;
	return *gpu->target.processor;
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
		if (stays_in_view(view, &view->gpus[i]))
			view->gpus[kept++] = view->gpus[i];
	}
	view->count = kept;
	if (!kept && first.overridden)
		return no_gpus(view, OVERRIDE " asks for %s, which %s does not know; unset it",
			       first.target.processor, runtime_label(&view->runtime, label));
	return kept || no_gpus(view, "%s", message ? message : "no GPU is usable");
}

/* Moves the GPUs that the job's ROCm does not know to the end, and returns how many it knows. */
static size_t put_unknown_last(struct view *view)
{
	size_t known = 0;

	for (size_t i = 0; i < view->count; i++) {
		struct view_gpu gpu = view->gpus[i];

		if (gpu.known == SUPPORT_NO)
			continue;
		memmove(view->gpus + known + 1, view->gpus + known, (i - known) * sizeof(gpu));
		view->gpus[known++] = gpu;
	}
	return known;
}

static void find_visible(struct view *view)
{
	struct buffer why = { 0 };

	view->visible_count = put_unknown_last(view);
	if (view->visible_count) {
		mask_apply_hip(view);
		return;
	}
	view_explain_unknown(view, view->gpus, &why);
	error_format(&view->why_empty, "%s", buffer_text(&why));
	buffer_free(&why);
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
	if (!apply_overrides(view) || !mask_apply_rocr(view))
		return;
	view->opened = xreallocarray(NULL, view->count, sizeof(*view->opened));
	view->opened_count = view->count;
	memcpy(view->opened, view->gpus, view->count * sizeof(*view->opened));
	if (keep_agents(view, xnack))
		find_visible(view);
}

static void choose_runtime(struct view *view, const struct rocm_files *files)
{
	const json_t *node = json_object_get(view->inventory->json, "runtime");

	if (view->job.release)
		runtime_from_release(node, view->job.release, &view->runtime);
	else if (files)
		runtime_from_files(node, files, &view->runtime);
	else if (problems_find(view->inventory->problems, PROBLEM_RUNTIME_NOT_FOUND))
		view->runtime = (struct runtime){ .source = RUNTIME_NONE };
	else
		runtime_from_node(node, &view->runtime);
}

int view_init_bundled(struct view *view, const struct inventory *inventory, const json_t *params,
		      const struct rocm_files *files, struct error *err)
{
	int r;

	*view = (struct view){ .inventory = inventory };
	r = job_parse(params, &view->job, err);
	/* On a node without a runtime, the driver tells enough. */
	if (r == 0 && (inventory_is_pending(inventory) ||
		       !problems_find(inventory->problems, PROBLEM_RUNTIME_NOT_FOUND)))
		r = inventory_require_known(inventory, err);
	if (r < 0)
		return r;
	choose_runtime(view, files);
	view->gpus = xreallocarray(NULL, inventory->gpu_count, sizeof(*view->gpus));
	build(view);
	return 0;
}

int view_init(struct view *view, const struct inventory *inventory, const json_t *params,
	      struct error *err)
{
	return view_init_bundled(view, inventory, params, NULL, err);
}

void view_free(struct view *view)
{
	free(view->gpus);
	free(view->opened);
}

int view_require_runtime(const struct view *view, struct error *err)
{
	const json_t *problem = problems_find(view->inventory->problems, PROBLEM_RUNTIME_NOT_FOUND);
	const char *message = json_get_text(problem, "message");

	if (view->runtime.source != RUNTIME_NONE)
		return 0;
	return error_set(err, -ENODATA, "%s (%s)", NO_RUNTIME_REASON, message ? message : "");
}

void view_set_route(struct view *view, struct view_gpu *gpu, enum route route)
{
	view->route = route;
	if (route != ROUTE_HSA)
		return;
	view->runtime.spirv = SUPPORT_NO;
	gpu->known = gpu->hsa_known;
}

void view_explain_unknown(const struct view *view, const struct view_gpu *gpu, struct buffer *out)
{
	char label[RUNTIME_LABEL_MAX];

	buffer_printf(out, "%s%s does not know %s",
		      gpu->hsa_known == SUPPORT_NO ? "" : "the HIP of ",
		      runtime_label(&view->runtime, label), gpu->target.processor);
}

json_t *view_new_entry(const struct view *view, const struct view_gpu *gpu)
{
	json_t *entry = json_object();

	json_put(entry, "index", json_integer(gpu->gpu->index));
	if (view->job.caller && gpu < view->gpus + view->visible_count)
		json_put(entry, "visible_index", json_integer(gpu - view->gpus));
	return entry;
}
