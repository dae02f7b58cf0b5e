/* Does the node's HSA runtime start, and does it know the GPUs? */
#include "client/cli/doctor/steps.h"
#include "client/common/source.h"
#include "proto/model/problem.h"
#include "proto/rocm/cure.h"
#include "proto/util/json.h"

#include <stdio.h>

/* This is how AMD installs ROCm without touching the driver. */
#define INSTALL_ROCM "sudo amdgpu-install --usecase=rocm --no-dkms"
#define INSTALL_ROCM_IN_WSL "sudo amdgpu-install --usecase=wsl,rocm --no-dkms"

/* The ways for a probe to fail that any program would meet too. The others are the daemon's own. */
static const struct {
	const char *code, *command;
} failures[] = {
	{ PROBLEM_HSA_INIT_FAILED, RELOAD_DRIVER },   { PROBLEM_PROBE_TIMEOUT, "sudo reboot" },
	{ PROBLEM_PROBE_CRASHED, INSTALL_ROCM },      { PROBLEM_NO_GPU_VISIBLE, INSTALL_ROCM },
	{ PROBLEM_AGENT_QUERY_FAILED, INSTALL_ROCM },
};

static void explain_no_view(const struct inventory *inventory, struct finding *out)
{
	struct error why;

	array_foreach(failure, failures) {
		const json_t *problem = problems_find(inventory->problems, failure->code);

		if (problem && !inventory_is_pending(inventory)) {
			finding_add_problem(out, STATUS_FAILED, problem);
			buffer_puts(&out->command, failure->command);
			return;
		}
	}
	if (inventory_require_known(inventory, &why) < 0)
		finding_add(out, STATUS_UNKNOWN, "%s", why.message);
}

static void explain_no_rocm(const struct situation *situation, struct finding *out)
{
	finding_add_problem(
		out, situation->path ? STATUS_WARNING : STATUS_UNKNOWN,
		problems_find(situation->inventory->problems, PROBLEM_RUNTIME_NOT_FOUND));
	finding_add(out, STATUS_OK, "only a program that brings its own ROCm can run here%s",
		    situation->path ? ""
				    : ", as PyTorch's wheels do; give doctor its path to find out");
	if (!situation->path)
		buffer_puts(&out->command, INSTALL_ROCM);
}

/* Asks what would let @gpu run code of any processor, and takes an override if that is the cure. */
static void cure_unknown_gpu(const struct view *view, struct view_gpu gpu, struct finding *out)
{
	struct buffer targets = { 0 };
	struct cures cures;

	for (const struct processor *p = processor_next(NULL); p; p = processor_next(p)) {
		struct target target = { 0 };

		snprintf(target.processor, sizeof(target.processor), "%s", p->name);
		if (!processor_is_generic(p->name))
			buffer_add(&targets, &target, sizeof(target));
	}
	gpu.known = SUPPORT_NO;
	cures_find(view, &gpu, (const struct target *)targets.data,
		   targets.len / sizeof(struct target), &cures);
	buffer_free(&targets);
	if (!*cures.override) {
		buffer_puts(&out->command, INSTALL_ROCM);
		return;
	}
	finding_add(out, STATUS_OK, "or let it pass for a relative%s",
		    cures.override_unofficial ? ", which is unofficial: some kernels may fail"
					      : "");
	buffer_printf(&out->command, "export HSA_OVERRIDE_GFX_VERSION=%s", cures.override);
}

/* Whether the daemon knows no more of some GPU in reach than that it cannot use it itself. */
static bool has_unasked_gpu(const struct view *view)
{
	for (size_t i = 0; i < view->opened_count; i++)
		if (json_is(view->opened[i].gpu->json, "unusable_reason",
			    PROBLEM_RENDER_UNAVAILABLE))
			return true;
	return false;
}

static void explain_no_gpu(const struct situation *situation, struct finding *out)
{
	const struct view *view = &situation->view;

	if (has_unasked_gpu(view)) {
		finding_add(out, STATUS_UNKNOWN, "gpuinfod cannot use the GPUs itself: %s",
			    view->why_empty.message);
	} else if (!situation_needs_other_rocm(situation)) {
		finding_add(out, STATUS_FAILED, "%s", view->why_empty.message);
		buffer_puts(&out->command, situation->in_wsl ? INSTALL_ROCM_IN_WSL : RELOAD_DRIVER);
	} else if (situation->path) {
		finding_add(out, STATUS_WARNING, "%s", view->why_empty.message);
	} else {
		finding_add(out, STATUS_FAILED, "%s", view->why_empty.message);
		cure_unknown_gpu(view, view->opened[0], out);
	}
}

/* The GPUs that the masks let through, but that the runtime or HIP drops. */
static json_t *list_dropped(const struct view *view)
{
	json_t *indices = json_array();

	for (const struct view_gpu *gpu = view->opened; gpu < view->opened + view->opened_count;
	     gpu++) {
		enum support known = runtime_knows(&view->runtime, gpu->target.processor);

		if (gpu->gpu->render_minor >= 0 &&
		    (known == SUPPORT_NO || (!gpu->gpu->usable && !gpu->overridden)))
			json_array_append_new(indices, json_integer(gpu->gpu->index));
	}
	return indices;
}

static void describe_success(const struct view *view, struct finding *out)
{
	const char *release = json_get_text(view->runtime.node, "rocm_release");
	const char *path = json_get_text(view->runtime.node, "path");
	json_t *dropped = list_dropped(view);

	finding_add(out, STATUS_OK, "ROCm %s (%s) gives a program ",
		    release ? release : "of an unknown release", path ? path : "path unknown");
	finding_name_gpus(out, list_indices(view->gpus, view->visible_count));
	if (json_array_size(dropped)) {
		finding_add(out, STATUS_WARNING, "it cannot use ");
		finding_name_gpus(out, json_incref(dropped));
		buffer_puts(&out->command, "gpuinfo-cli query");
	}
	json_decref(dropped);
}

void step_runtime(const struct situation *situation, struct finding *out)
{
	if (!situation->has_view)
		explain_no_view(situation->inventory, out);
	else if (situation->view.runtime.source == RUNTIME_NONE)
		explain_no_rocm(situation, out);
	else if (!situation->view.visible_count)
		explain_no_gpu(situation, out);
	else
		describe_success(&situation->view, out);
	if (situation->in_container && !situation->path && !source_is_private())
		finding_add(out, STATUS_OK,
			    "that is gpuinfod's ROCm; to judge by this container's, give doctor a "
			    "program's path");
}
