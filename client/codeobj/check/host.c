#include "client/codeobj/check/host.h"

#include "client/codeobj/check/gpu-verdict.h"
#include "client/codeobj/check/mixed-gpus.h"
#include "proto/util/json.h"

/* The host as one of the program's ROCms sees it. */
struct rocm_view {
	const struct brought_rocm *rocm; /* NULL for the node's */
	size_t part_count;
	struct view view;
};

struct host_check {
	const struct program *program;
	struct part_report *report;
	struct buffer views; /* of struct rocm_view; never empty */
};

static struct rocm_view *find_view(const struct host_check *host, const struct brought_rocm *rocm)
{
	records_foreach(struct rocm_view, one, host->views)
		if (one->rocm == rocm)
			return (struct rocm_view *)one;
	return NULL;
}

static void list_rocms(struct host_check *host)
{
	parts_foreach(part, program_parts(host->program)) {
		if (!part_has_kernels(part))
			continue;
		if (!find_view(host, part->rocm))
			buffer_add(&host->views, &(struct rocm_view){ .rocm = part->rocm },
				   sizeof(struct rocm_view));
		find_view(host, part->rocm)->part_count++;
	}
	if (!host->views.len)
		buffer_add(&host->views, &(struct rocm_view){ 0 }, sizeof(struct rocm_view));
}

/* The ROCm that loads the most parts is the one that the result names, and whose GPUs it lists. */
static const struct rocm_view *main_view(const struct host_check *host)
{
	const struct rocm_view *best = (const struct rocm_view *)host->views.data;

	records_foreach(struct rocm_view, one, host->views)
		if (one->part_count > best->part_count)
			best = one;
	return best;
}

/* Puts the same question to the ROCm of @part. */
static struct gpu_question question_for(const struct host_check *host, const struct part *part,
					struct gpu_question question)
{
	const struct rocm_view *own = find_view(host, part->rocm);

	for (size_t i = 0; own && i < own->view.count; i++)
		if (own->view.gpus[i].gpu == question.gpu->gpu)
			return (struct gpu_question){ host->program, &own->view,
						      &own->view.gpus[i] };
	return question;
}

static enum verdict judge_kind(const struct view *view, const struct view_gpu *gpu, json_t *members,
			       void *data)
{
	const struct host_check *host = data;
	const struct gpu_question question = { host->program, view, gpu };
	struct buffer verdicts = { 0 };
	enum verdict verdict;

	parts_foreach(part, program_parts(host->program)) {
		struct gpu_question own = question_for(host, part, question);
		struct part_verdict one;

		part_judge(&own, part, &one);
		mixed_gpus_doubt(&own, &one);
		if (host->report)
			part_report_add(host->report, verdicts.len / sizeof(one), &own, &one);
		buffer_add(&verdicts, &one, sizeof(one));
	}
	verdict = gpu_verdict(&question, &verdicts, members);
	records_foreach(struct part_verdict, one, verdicts)
		part_verdict_free((struct part_verdict *)one);
	buffer_free(&verdicts);
	return verdict;
}

static json_t *add_path(json_t *runtime, const struct rocm_view *one)
{
	if (one->view.runtime.source == RUNTIME_BUNDLED && !one->rocm->is_missing)
		json_put(runtime, "path", json_text(one->rocm->library->parent->path));
	return runtime;
}

static void describe_rocms(const struct host_check *host, json_t *result)
{
	const struct rocm_view *first = main_view(host);
	json_t *others = json_array();

	add_path(json_object_get(result, "runtime"), first);
	records_foreach(struct rocm_view, one, host->views)
		if (one != first && one->view.runtime.source != RUNTIME_NAMED)
			json_array_append_new(others,
					      add_path(runtime_describe(&one->view.runtime), one));
	if (json_array_size(others))
		json_object_set(result, "other_runtimes", others);
	json_decref(others);
}

json_t *host_verdict(const struct program *program, const struct inventory *inventory,
		     const json_t *params, struct part_report *report)
{
	struct host_check host = { .program = program, .report = report };
	json_t *result;
	struct error err;
	int r = 0;

	list_rocms(&host);
	records_foreach(struct rocm_view, one, host.views)
		if (r == 0)
			r = view_init_bundled((struct view *)&one->view, inventory, params,
					      one->rocm ? &one->rocm->files : NULL, &err);
	if (r == 0) {
		const struct view *view = &main_view(&host)->view;

		result = json_object();
		view_judge(view, judge_kind, &host, result);
		describe_rocms(&host, result);
		mixed_gpus_add_note(program, view, result);
	} else {
		result = json_pack("{so s[] ss}", "error", json_text(err.message), "gpus",
				   "verdict", verdict_name(VERDICT_UNKNOWN));
	}
	records_foreach(struct rocm_view, one, host.views)
		view_free((struct view *)&one->view);
	buffer_free(&host.views);
	return result;
}
