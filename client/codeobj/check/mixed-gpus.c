#include "client/codeobj/check/mixed-gpus.h"

#include "client/codeobj/judge/candidate.h"
#include "proto/util/json.h"

struct uses {
	bool hip, kpack;
};

static void add_uses(const struct binary *binary, struct uses *uses)
{
	uses->kpack |= binary->uses_kpack;
	uses->hip |= binary->uses_kpack;
	for (size_t i = 0; i < binary->bundle_count && !uses->hip; i++)
		uses->hip = bundle_is_for_hip(&binary->bundles[i]);
}

static struct uses find_uses(const struct program *program)
{
	struct uses uses = { 0 };

	parts_foreach(part, program_parts(program)) {
		if (part->kind != PART_CODE)
			continue;
		records_foreach(struct loaded, loaded, part->files)
			if (loaded->file->code)
				add_uses(code_file_binary(loaded->file->code), &uses);
	}
	return uses;
}

struct mixture {
	bool processors; /* some GPUs have different ones */
	bool sramecc;	 /* some have the same processor, but differ in this */
};

static struct mixture find_mixture(const struct view *view)
{
	struct mixture mixture = { 0 };

	for (const struct view_gpu *a = view->gpus; a < view->gpus + view->visible_count; a++)
		for (const struct view_gpu *b = view->gpus; b < a; b++) {
			bool same = !strcmp(a->target.processor, b->target.processor);

			mixture.processors |= !same;
			mixture.sramecc |= same && a->target.sramecc != b->target.sramecc;
		}
	return mixture;
}

/* Adds the value of ROCR_VISIBLE_DEVICES that shows only the GPUs with a yes. */
static void list_fitting(const struct view *view, const json_t *result, struct buffer *out)
{
	const json_t *gpus = json_object_get(result, "gpus");

	for (size_t i = 0; i < view->count; i++)
		if (json_is(json_array_get(gpus, i), "verdict", "yes"))
			buffer_printf(out, "%s%u", out->len ? "," : "", view->gpus[i].rocr_index);
}

void mixed_gpus_add_note(const struct program *program, const struct view *view, json_t *result)
{
	bool masked = job_getenv(&view->job, "HIP_VISIBLE_DEVICES") ||
		      job_getenv(&view->job, "CUDA_VISIBLE_DEVICES");
	struct mixture mixture = find_mixture(view);
	struct uses uses = find_uses(program);
	struct buffer fitting = { 0 }, note = { 0 };

	if (uses.hip)
		list_fitting(view, result, &fitting);
	if (fitting.len && json_is(result, "verdict", "no"))
		buffer_printf(&note,
			      "HIP can fail on every GPU while one in view has no code. Hide the "
			      "others with ROCR_VISIBLE_DEVICES=%s%s.",
			      buffer_text(&fitting), masked ? ", in place of HIP's own mask" : "");
	else if (fitting.len && uses.kpack && mixture.processors)
		buffer_puts(&note, "HIP gives the first GPU's kpack code to all of them. Show the "
				   "job only one kind, with ROCR_VISIBLE_DEVICES.");
	else if (fitting.len && mixture.sramecc && view->runtime.release >= COMGR_RELEASE)
		buffer_puts(&note,
			    "HIP cannot use one entry for GPUs that differ in sramecc. Build "
			    "for both settings, or show the job only one kind.");
	json_put(result, "note", note.data ? json_text(buffer_text(&note)) : NULL);
	buffer_free(&fitting);
	buffer_free(&note);
}
