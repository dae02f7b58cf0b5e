#include "client/codeobj/check/part-verdict.h"

#include "client/codeobj/check/folder-verdict.h"
#include "proto/rocm/match.h"
#include "proto/rocm/target-list.h"

#include <stdarg.h>
#include <stdio.h>

void judgement_conclude(struct judgement *judgement, enum verdict verdict, const char *format, ...)
{
	struct error reason;
	va_list args;

	va_start(args, format);
	vsnprintf(reason.message, sizeof(reason.message), format, args);
	va_end(args);
	judgement->verdict = verdict;
	judgement->reason.len = 0;
	buffer_puts(&judgement->reason, reason.message);
}

void judge_targets(const struct gpu_question *question, const struct buffer *targets,
		   struct judgement *out)
{
	const struct target *list = (const struct target *)targets->data;
	size_t count = targets->len / sizeof(*list);
	struct choice choice = match_choose(question->view, question->gpu, list, count);
	struct error err;

	*out = (struct judgement){ .verdict = choice.verdict };
	if (view_require_runtime(question->view, &err) < 0) {
		judgement_conclude(out, VERDICT_UNKNOWN, "%s", err.message);
		return;
	}
	match_explain(question->view, question->gpu, list, count, choice, &out->reason);
	if (choice.verdict == VERDICT_NO)
		cures_find(question->view, question->gpu, list, count, &out->cures);
}

void judge_runtime(const struct gpu_question *question, struct judgement *out)
{
	struct buffer targets = { 0 };

	target_set_add(&targets, &question->gpu->target);
	judge_targets(question, &targets, out);
	buffer_free(&targets);
}

struct kpack_user {
	const struct program *program;
	struct tree_entry *folder;
};

static struct code_file *open_kpack(void *data, const char *path)
{
	const struct kpack_user *library = data;

	return program_find_kpack(library->program, library->folder, path);
}

static void judge_one(const struct gpu_question *question, const struct loaded *loaded,
		      struct buffer *targets, struct judgement *out)
{
	struct kpack_user library = { question->program,
				      loaded->entry ? loaded->entry->parent : loaded->origin };
	struct code_file *code = loaded->file->code;

	if (loaded->file->problem || !code) {
		*out = (struct judgement){ .no_code = !loaded->file->problem };
		judgement_conclude(out, VERDICT_UNKNOWN, "%s",
				   out->no_code ? "no GPU code" : loaded->file->problem);
		return;
	}
	for (size_t i = 0; i < code_file_binary(code)->object_count; i++)
		if (*code_file_labels(code)[i].processor)
			target_set_add(targets, &code_file_labels(code)[i]);
	code_file_set_opener(code, open_kpack, &library);
	judge_file(code, question->view, question->gpu, out);
	code_file_set_opener(code, NULL, NULL);
}

static bool has_nothing_for_gpu(const struct judgement *judgement)
{
	return judgement->bundles && judgement->absent_bundles == judgement->bundles;
}

/* Of files that all get a no, one that is meant for the GPU says best why. */
static int badness(const struct judgement *judgement)
{
	return (int)judgement->verdict + has_nothing_for_gpu(judgement);
}

/* Gives a judgement the reason and the cures that follow from all the @targets together. */
static void explain_by_targets(const struct gpu_question *question, const struct buffer *targets,
			       struct judgement *judgement)
{
	struct judgement together;

	judge_targets(question, targets, &together);
	if (together.verdict == VERDICT_NO) {
		judgement_conclude(judgement, VERDICT_NO, "%s", buffer_text(&together.reason));
		judgement->cures = together.cures;
	}
	judgement_free(&together);
}

void judge_alternatives(const struct gpu_question *question, const struct loaded *files,
			size_t count, struct buffer *targets, struct judgement *out)
{
	judge_one(question, &files[0], targets, out);
	for (size_t i = 1; i < count; i++) {
		struct judgement other;
		bool is_better;

		judge_one(question, &files[i], targets, &other);
		is_better = badness(&other) < badness(out);
		judgement_free(is_better ? out : &other);
		if (is_better)
			*out = other;
	}
}

/* Gives a library that does without its absent bundles the verdict of its other ones. */
static void excuse_absent_bundles(const struct gpu_question *question, struct part_verdict *out)
{
	struct judgement *judgement = &out->judgement;
	const struct component *component = out->part->component;
	size_t absent = judgement->absent_bundles, bundles = judgement->bundles;
	bool compiles = component_has(component, COMPILES_KERNELS);

	if (!absent || judgement->present_verdict == VERDICT_NO ||
	    judgement->needs_device_package ||
	    !(compiles || (component_has(component, UNEVEN_BUNDLES) && absent <= bundles / 2)))
		return;
	judgement_free(judgement);
	out->targets.len = compiles ? 0 : out->targets.len;
	*judgement = (struct judgement){ .verdict = judgement->present_verdict };
	if (judgement->verdict == VERDICT_YES)
		judge_runtime(question, judgement);
	if (judgement->verdict == VERDICT_NO)
		return;
	judgement_conclude(judgement, judgement->verdict, "%s%zu of %zu bundles leave out %s; %s",
			   judgement->verdict == VERDICT_YES ? "" : "its code may not run, and ",
			   absent, bundles, question->gpu->target.processor,
			   compiles ? "it compiles what it lacks while it runs"
				    : "it does so on purpose, for operators of other GPUs");
	out->is_remarkable = true;
}

static void judge_code(const struct gpu_question *question, struct part_verdict *out)
{
	const struct part *part = out->part;
	struct judgement *judgement = &out->judgement;

	judge_alternatives(question, (const struct loaded *)part->files.data,
			   part->files.len / sizeof(struct loaded), &out->targets, judgement);
	if (judgement->no_code && component_has(part->component, COMPILES_KERNELS)) {
		judgement_free(judgement);
		out->targets.len = 0;
		judge_runtime(question, judgement);
		if (judgement->verdict == VERDICT_YES)
			judgement_conclude(judgement, VERDICT_YES,
					   "it compiles its kernels while it runs");
	}
	if (runtime_is_since(&question->view->runtime, SEPARATE_BUNDLES_RELEASE))
		excuse_absent_bundles(question, out);
	else if (judgement->lost_bundles)
		out->if_optional = NULL;
	/* Without the count of bundles, many parts have the same reason and can share a line. */
	if (has_nothing_for_gpu(judgement) && out->targets.len &&
	    part != program_own_part(question->program))
		explain_by_targets(question, &out->targets, judgement);
}

/* A program is linked to the HIP of one major release, and does not start with another. */
static void doubt_other_hip(const struct gpu_question *question, struct part_verdict *out)
{
	const struct runtime *runtime = &question->view->runtime;
	const struct brought_rocm *local = out->part->local_rocm;
	const char *hip = local ? rocm_hip_missing_from(local, runtime->release) : NULL;
	char label[RUNTIME_LABEL_MAX];

	if (hip && runtime->source == RUNTIME_NODE && out->judgement.verdict == VERDICT_YES)
		judgement_conclude(
			&out->judgement, VERDICT_UNKNOWN,
			"it needs %s, which is not part of %s; if the host has that too, "
			"name its release with --rocm",
			hip, runtime_label(runtime, label));
}

void part_judge(const struct gpu_question *question, const struct part *part,
		struct part_verdict *out)
{
	struct judgement *judgement = &out->judgement;

	*out = (struct part_verdict){ .part = part, .if_optional = part->if_optional };
	if (part->kind == PART_CODE)
		judge_code(question, out);
	else if (part->kind == PART_KERNEL_FOLDER)
		judge_kernel_folder(question, out);
	else if (part->kind == PART_NO_CODE)
		judgement->no_code = true;
	else
		judgement_conclude(judgement,
				   part->kind == PART_WRONG_BUILD ? VERDICT_NO : VERDICT_UNKNOWN,
				   "%s", part->reason);
	doubt_other_hip(question, out);
}

void part_verdict_free(struct part_verdict *verdict)
{
	judgement_free(&verdict->judgement);
	buffer_free(&verdict->targets);
}
