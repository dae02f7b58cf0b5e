/* Are the GPUs that a program would get healthy? */
#include "client/cli/doctor/steps.h"
#include "client/common/source.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"

/* A line should stay readable. `gpuinfo-cli health` lists them all. */
#define PROBLEMS_SHOWN_MAX 3

/* These tell whether a GPU can be used, which the earlier steps have answered for this process. */
static bool is_for_earlier_step(const json_t *problem)
{
	static const char *const codes[] = {
		PROBLEM_NO_USABLE_GPU,	     PROBLEM_GPU_UNSUPPORTED,
		PROBLEM_GPU_NOT_VISIBLE,     PROBLEM_RENDER_UNAVAILABLE,
		PROBLEM_KFD_NODE_UNREADABLE, PROBLEM_GPU_NOT_INITIALIZED,
		PROBLEM_GPU_PASSED_THROUGH,  PROBLEM_PROBE_PENDING,
	};

	array_foreach(code, codes)
		if (json_is(problem, "code", *code))
			return true;
	return problem_has_trait(json_get_text(problem, "code"), IS_PROBE_FAILURE);
}

static json_t *list_problems(const struct inventory *inventory)
{
	json_t *problems = problems_sort(inventory->problems);

	for (size_t i = json_array_size(problems); i--;)
		if (is_for_earlier_step(json_array_get(problems, i)))
			json_array_remove(problems, i);
	return problems;
}

static const json_t *find_error_of(const json_t *problems, const struct gpu *gpu)
{
	const json_t *problem, *index;
	size_t i, j;

	json_array_foreach(problems, i, problem)
		json_array_foreach(json_object_get(problem, "gpus"), j, index)
			if (problem_is_error(problem) && json_integer_value(index) == gpu->index)
				return problem;
	return NULL;
}

/* The step fails if no GPU is fit. If only some are, it gives the mask that hides the rest. */
static void judge_gpus(const struct view *view, const json_t *problems, struct finding *out)
{
	/* If the node's runtime gives none, the program's own may give any that the masks leave. */
	const struct view_gpu *gpus = view->visible_count ? view->gpus : view->opened;
	size_t count = view->visible_count ? view->visible_count : view->opened_count;
	const json_t *worst = NULL;
	struct buffer fit = { 0 };

	for (const struct view_gpu *gpu = gpus; count && gpu < gpus + count; gpu++) {
		const json_t *error = find_error_of(problems, gpu->gpu);

		worst = worst ? worst : error;
		if (!error && !is_broken_by_override(gpu))
			buffer_printf(&fit, "%s%u", fit.len ? "," : "", gpu->rocr_index);
	}
	if (worst && fit.len) {
		finding_add(out, STATUS_WARNING, "keep programs to the other GPUs");
		buffer_printf(&out->command,
			      "unset HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES; "
			      "export ROCR_VISIBLE_DEVICES=%s",
			      buffer_text(&fit));
	} else if (worst) {
		finding_add(out, STATUS_FAILED, "every GPU that a program would get has an error");
		buffer_puts(&out->command,
			    problem_has_trait(json_get_text(worst, "code"), IS_DAMAGE)
				    ? "sudo reboot"
				    : "gpuinfo-cli status --long");
	}
	buffer_free(&fit);
}

void step_health(const struct situation *situation, struct finding *out)
{
	const json_t *healthy = json_object_get(situation->inventory->json, "healthy");
	json_t *problems = list_problems(situation->inventory);
	size_t count = json_array_size(problems);

	for (size_t i = 0; i < count && i < PROBLEMS_SHOWN_MAX; i++)
		finding_add_problem(out, STATUS_WARNING, json_array_get(problems, i));
	if (count > PROBLEMS_SHOWN_MAX)
		finding_add(out, STATUS_WARNING, "'gpuinfo-cli health' lists %zu more",
			    count - PROBLEMS_SHOWN_MAX);
	judge_gpus(&situation->view, problems, out);
	if (!count && json_is_true(healthy))
		finding_add(out, STATUS_OK, "healthy");
	else if (!count && healthy)
		finding_add(out, STATUS_WARNING,
			    "the node is not healthy, as some of its GPUs cannot be used");
	else if (!healthy)
		finding_add(out, STATUS_SKIPPED, "there is no verdict%s",
			    source_is_private() ? " without a running gpuinfod" : " at present");
	json_decref(problems);
}
