#include "client/codeobj/check/host.h"

#include "client/codeobj/judge/candidate.h"
#include "proto/util/json.h"

static bool uses_hip(const struct binary *binary)
{
	for (size_t i = 0; i < binary->bundle_count; i++)
		if (bundle_is_for_hip(&binary->bundles[i]))
			return true;
	return false;
}

/* comgr gives an entry to only the first of the target IDs that it fits. */
static bool differ_only_in_sramecc(const struct view *view)
{
	for (const struct view_gpu *a = view->gpus; a < view->gpus + view->count; a++)
		for (const struct view_gpu *b = view->gpus; b < a; b++)
			if (a->target.sramecc != b->target.sramecc &&
			    !strcmp(a->target.processor, b->target.processor))
				return true;
	return false;
}

/* HIP sets up each bundle for all GPUs at once, so one GPU can spoil it for others. */
static void add_note(const struct view *view, enum verdict worst, struct buffer *fitting,
		     json_t *result)
{
	bool masked = job_getenv(&view->job, "HIP_VISIBLE_DEVICES") ||
		      job_getenv(&view->job, "CUDA_VISIBLE_DEVICES");
	struct buffer note = { 0 };

	if (fitting->len && worst == VERDICT_NO)
		buffer_printf(&note,
			      "HIP can fail on every GPU while one in view has no code. Hide the "
			      "others with ROCR_VISIBLE_DEVICES=%s%s.",
			      buffer_text(fitting), masked ? ", in place of HIP's own mask" : "");
	else if (fitting->len && view->runtime.release >= COMGR_RELEASE &&
		 differ_only_in_sramecc(view))
		buffer_puts(&note,
			    "HIP cannot use one entry for GPUs that differ in sramecc. Build "
			    "for both settings, or show the job only one kind.");
	json_put(result, "note", note.data ? json_text(buffer_text(&note)) : NULL);
	buffer_free(&note);
}

static enum verdict judge_kind(const struct view *view, const struct view_gpu *gpu, json_t *members,
			       void *file)
{
	struct judgement judgement;

	judge_file(file, view, gpu, &judgement);
	judgement_to_json(&judgement, members);
	judgement_free(&judgement);
	return judgement.verdict;
}

void judge_host(struct code_file *file, const struct view *view, struct buffer *out)
{
	json_t *result = json_object(), *value;
	enum verdict worst = view_judge(view, judge_kind, file, result);
	struct buffer fitting = { 0 };
	const char *key;

	for (size_t i = 0; i < view->count; i++)
		if (json_is(json_array_get(json_object_get(result, "gpus"), i), "verdict", "yes"))
			buffer_printf(&fitting, "%s%u", fitting.len ? "," : "",
				      view->gpus[i].rocr_index);
	if (uses_hip(code_file_binary(file)))
		add_note(view, worst, &fitting, result);
	json_object_foreach(result, key, value) buffer_add_json_member(out, key, value);
	buffer_free(&fitting);
	json_decref(result);
}
