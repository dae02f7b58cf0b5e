/* A host's verdict, from those of its GPUs. */
#include "client/codeobj/check/judge.h"
#include "client/codeobj/check/load.h"
#include "proto/util/json.h"

#include <sys/param.h>

bool same_member(const json_t *a, const json_t *b, const char *key)
{
	const json_t *x = json_object_get(a, key), *y = json_object_get(b, key);

	return (!x && !y) || json_equal(x, y);
}

bool judge_same_kind(const struct view_gpu *a, const struct view_gpu *b)
{
	return match_same_kind(a, b) && launch_same_limits(a->gpu, b->gpu) &&
	       same_member(a->gpu->json, b->gpu->json, "generic_family");
}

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
		     struct buffer *out)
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
	buffer_add_json_text_member(out, "note", note.data ? buffer_text(&note) : NULL);
	buffer_free(&note);
}

enum verdict judge_host(struct subject *subject, const struct view *view, struct buffer *out)
{
	enum verdict worst = view->count ? VERDICT_YES : VERDICT_NO, verdict = worst;
	struct buffer members = { 0 }, fitting = { 0 };
	json_t *runtime = match_describe_runtime(view);

	buffer_add_json_member(out, "runtime", runtime);
	json_decref(runtime);
	buffer_puts(out, ",\"gpus\":[");
	for (const struct view_gpu *gpu = view->gpus; gpu < view->gpus + view->count; gpu++) {
		if (gpu == view->gpus || !judge_same_kind(gpu, gpu - 1)) {
			members.len = 0;
			verdict = judge_gpu(subject, view, gpu, &members);
			worst = MAX(worst, verdict);
		}
		if (verdict == VERDICT_YES)
			buffer_printf(&fitting, "%s%u", fitting.len ? "," : "", gpu->rocr_index);
		buffer_add_json_comma(out);
		buffer_putc(out, '{');
		buffer_add_json_uint_member(out, "index", gpu->gpu->index);
		if (view->job.caller)
			buffer_add_json_uint_member(out, "visible_index",
						    (uint64_t)(gpu - view->gpus));
		buffer_printf(out, ",%s}", buffer_text(&members));
	}
	buffer_putc(out, ']');
	if (!view->count)
		buffer_add_json_text_member(out, "reason", view->why_empty.message);
	if (uses_hip(&subject->binary))
		add_note(view, worst, &fitting, out);
	buffer_add_json_text_member(out, "verdict", verdict_name(worst));
	buffer_free(&members);
	buffer_free(&fitting);
	return worst;
}
