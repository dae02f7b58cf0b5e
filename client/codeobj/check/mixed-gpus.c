#include "client/codeobj/check/mixed-gpus.h"

#include "client/codeobj/judge/chosen-code.h"
#include "proto/util/json.h"

struct uses {
	bool bundles, kpack;
};

static void add_uses(const struct part *part, struct uses *uses)
{
	if (part->kind != PART_CODE)
		return;
	records_foreach(struct loaded, loaded, part->files) {
		const struct binary *binary =
			loaded->file->code ? code_file_binary(loaded->file->code) : NULL;

		uses->kpack |= binary && binary->uses_kpack;
		for (size_t i = 0; binary && i < binary->bundle_count && !uses->bundles; i++)
			uses->bundles = bundle_is_for_hip(&binary->bundles[i]);
	}
}

static bool has_twin_with_other_sramecc(const struct view *view, const struct target *gpu)
{
	for (size_t i = 0; i < view->visible_count; i++)
		if (!strcmp(view->gpus[i].target.processor, gpu->processor) &&
		    view->gpus[i].target.sramecc != gpu->sramecc)
			return true;
	return false;
}

void mixed_gpus_doubt(const struct gpu_question *question, struct part_verdict *verdict)
{
	const struct view *view = question->view;
	const struct target *gpu = &question->gpu->target, *first = &view->gpus[0].target;
	struct judgement *judgement = &verdict->judgement;
	struct uses uses = { 0 };

	if (judgement->verdict != VERDICT_YES || judgement->no_code)
		return;
	add_uses(verdict->part, &uses);
	if (uses.kpack && strcmp(gpu->processor, first->processor) != 0)
		judgement_conclude(
			judgement, VERDICT_UNKNOWN,
			"HIP may give this GPU the kpack code of the first, a %s; show the "
			"job only one kind, with ROCR_VISIBLE_DEVICES",
			first->processor);
	else if (uses.bundles && !judgement->target.sramecc &&
		 runtime_is_since(&view->runtime, COMGR_RELEASE) &&
		 has_twin_with_other_sramecc(view, gpu))
		judgement_conclude(
			judgement, VERDICT_UNKNOWN,
			"HIP may not use one entry for GPUs that differ in sramecc; build "
			"for both settings, or show the job only one kind");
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
	struct buffer fitting = { 0 };
	struct uses uses = { 0 };

	parts_foreach(part, program_parts(program))
		add_uses(part, &uses);
	if ((uses.bundles || uses.kpack) && json_is(result, "verdict", "no"))
		list_fitting(view, result, &fitting);
	if (fitting.len)
		json_put(result, "note",
			 json_sprintf(
				 "HIP can fail on every GPU while one in view has no code. Hide "
				 "the others with ROCR_VISIBLE_DEVICES=%s%s.",
				 buffer_text(&fitting),
				 masked ? ", in place of HIP's own mask" : ""));
	buffer_free(&fitting);
}
