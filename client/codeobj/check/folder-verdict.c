#include "client/codeobj/check/folder-verdict.h"

#include "client/codeobj/program/kernel-folder.h"
#include "client/codeobj/program/name.h"
#include "client/codeobj/program/tensile.h"
#include "proto/rocm/target-list.h"

#include <limits.h>
#include <stdio.h>

/* What a Tensile library finds for one GPU. */
struct tensile {
	const char *processor;
	const struct kernel_entry *index;
	struct buffer code; /* of struct loaded */
	json_t *tables;	    /* the set of the pieces that have their table of kernels */
	json_t *pieces;	    /* and of those that have their code */
};

/* The library takes the folder named after the GPU's xnack setting, else after its processor. */
static const struct tree_entry *choose_subfolder(const struct part *part, const struct target *gpu)
{
	char with_xnack[TARGET_ID_MAX];
	const struct tree_entry *chosen = NULL;

	snprintf(with_xnack, sizeof(with_xnack), "%s-xnack%c", gpu->processor,
		 gpu->xnack == FEATURE_ON ? '+' : '-');
	records_foreach(struct kernel_entry, found, part->files) {
		if (found->subfolder && !strcmp(found->subfolder->name, with_xnack))
			return found->subfolder;
		if (found->subfolder && !strcmp(found->subfolder->name, gpu->processor))
			chosen = found->subfolder;
	}
	return chosen;
}

/* The length of a file's name without its suffix and its xnack setting. */
static size_t stem_length(const char *name)
{
	const char *xnack = strstr(name, "-xnack");

	if (tensile_is_code(name))
		return (size_t)((xnack ? xnack : strrchr(name, '.')) - name);
	return strcspn(name, ".");
}

static void add_stem(json_t *set, const char *name)
{
	json_object_setn_new_nocheck(set, name, stem_length(name), json_true());
}

static void add_code(struct buffer *code, const struct kernel_entry *found)
{
	struct loaded file = { .name = found->name,
			       .file = found->entry->file,
			       .entry = found->entry };

	buffer_add(code, &file, sizeof(file));
}

static void add_file(struct tensile *tensile, const struct kernel_entry *found)
{
	char processor[PROCESSOR_NAME_MAX];
	bool is_shared = !name_processor(found->name, processor);

	if (found->entry->type != ENTRY_FILE ||
	    (!is_shared && strcmp(processor, tensile->processor) != 0))
		return;
	if (tensile_is_index(found->name)) {
		if (!tensile->index || strstr(found->name, "_lazy_"))
			tensile->index = found;
	} else if (!tensile_is_code(found->name)) {
		add_stem(tensile->tables, found->name);
	} else if (!is_shared) {
		add_stem(tensile->pieces, found->name);
		add_code(&tensile->code, found);
	}
}

/* A piece that all GPUs share has its code under its name and the processor's. */
static const char *find_missing_piece(const struct tensile *tensile, const struct file *index)
{
	char shared[NAME_MAX + PROCESSOR_NAME_MAX + 2];

	strings_foreach(piece, index->pieces) {
		snprintf(shared, sizeof(shared), "%s_%s", piece, tensile->processor);
		if (!json_object_get(tensile->tables, piece) ||
		    (!json_object_get(tensile->pieces, piece) &&
		     !json_object_get(tensile->pieces, shared)))
			return piece;
	}
	return NULL;
}

/* How many files from @first on differ only in xnack. Being sorted by name, they lie together. */
static size_t count_twins(const struct loaded *first, const struct loaded *end)
{
	size_t len = stem_length(first->name), count = 1;

	while (first + count < end && strstr(first[count].name, "-xnack") &&
	       !strncmp(first->name, first[count].name, len + strlen("-xnack")))
		count++;
	return count;
}

/* Replaces a yes in @worst with the judgement on the file that fares worst. */
static void judge_code_files(const struct gpu_question *question, struct buffer *code,
			     struct judgement *worst)
{
	const struct loaded *files = (const struct loaded *)buffer_text(code);
	const struct loaded *end = files + code->len / sizeof(*files);
	struct buffer labels = { 0 };

	for (size_t count; files < end && worst->verdict != VERDICT_NO; files += count) {
		struct judgement one;

		count = count_twins(files, end);
		judge_alternatives(question, files, count, &labels, &one);
		if (one.verdict > worst->verdict) {
			judgement_conclude(worst, one.verdict, "in %s, %s", files->name,
					   buffer_text(&one.reason));
			worst->cures = one.cures;
		}
		judgement_free(&one);
	}
	buffer_free(&labels);
}

static void list_processors(const struct part *part, struct buffer *targets)
{
	records_foreach(struct kernel_entry, found, part->files) {
		struct target target = { 0 };

		if ((part->component->layout == LAYOUT_TENSILE ? tensile_is_index(found->name)
							       : !found->subfolder) &&
		    name_processor(found->name, target.processor))
			target_set_add(targets, &target);
	}
}

static void conclude_absent(const struct gpu_question *question, struct part_verdict *out)
{
	struct judgement *judgement = &out->judgement;
	const struct part *part = out->part;
	struct view stock = *question->view;

	/* These libraries go by the processor's name, whatever the runtime would accept. */
	stock.job.policy = POLICY_STOCK;
	cures_find(&stock, question->gpu, (const struct target *)buffer_text(&out->targets),
		   out->targets.len / sizeof(struct target), &judgement->cures);
	judgement->needs_device_package = strstr(part->path, "_rocm_sdk_libraries") != NULL;
	if (part->folder)
		judgement_conclude(judgement, VERDICT_NO, "%s has no %s for %s, so %s", part->path,
				   part->component->layout == LAYOUT_TENSILE ? "index" : "kernels",
				   question->gpu->target.processor, part->component->failure);
	else
		judgement_conclude(judgement, VERDICT_NO, "there is no folder %s, so %s",
				   part->path, part->component->failure);
}

static void judge_found(const struct gpu_question *question, struct tensile *tensile,
			struct part_verdict *out)
{
	const struct file *index = tensile->index->entry->file;
	const char *missing = index ? find_missing_piece(tensile, index) : NULL;
	struct judgement *judgement = &out->judgement;

	if (missing || !tensile->code.len) {
		judgement_conclude(judgement, VERDICT_NO,
				   "%s lacks the files of %s, so %s; install it again",
				   out->part->path, missing ? missing : tensile->processor,
				   out->part->component->failure);
		return;
	}
	if (index && index->problem)
		judgement_conclude(judgement, VERDICT_UNKNOWN, "%s: %s", tensile->index->name,
				   index->problem);
	else if (judgement->verdict == VERDICT_YES)
		judgement_conclude(judgement, VERDICT_YES, "it has an index and code for %s",
				   tensile->processor);
	judge_code_files(question, &tensile->code, judgement);
}

static void judge_tensile(const struct gpu_question *question, struct part_verdict *out)
{
	const struct tree_entry *subfolder = choose_subfolder(out->part, &question->gpu->target);
	struct tensile tensile = { .processor = question->gpu->target.processor,
				   .tables = json_object(),
				   .pieces = json_object() };

	records_foreach(struct kernel_entry, found, out->part->files)
		if (found->subfolder == subfolder)
			add_file(&tensile, found);
	/* One index for all processors, as ROCm 5.1 has, does not say which those are. */
	if (tensile.index &&
	    (tensile.code.len || name_is_for(tensile.index->name, tensile.processor)))
		judge_found(question, &tensile, out);
	else
		conclude_absent(question, out);
	buffer_free(&tensile.code);
	json_decref(tensile.tables);
	json_decref(tensile.pieces);
}

/* Whether @processor fits a @family such as gfx110x. */
static bool is_in_family(const char *processor, const char *family)
{
	while (*family && *processor && (*family == *processor || *family == 'x')) {
		family++;
		processor++;
	}
	return !*family && !*processor;
}

/* Adds the code objects in the folder of @processor. Returns whether it has files of any kind. */
static bool list_code(const struct part *part, const char *processor, struct buffer *code)
{
	bool has_files = false;

	records_foreach(struct kernel_entry, found, part->files) {
		if (!found->subfolder || !name_is_for(found->subfolder->name, processor))
			continue;
		has_files = true;
		if (tensile_is_code(found->name))
			add_code(code, found);
	}
	return has_files;
}

static const char *find_family(const struct buffer *targets, const char *processor)
{
	records_foreach(struct target, target, *targets)
		if (strchr(target->processor + strlen("gfx"), 'x') &&
		    is_in_family(processor, target->processor))
			return target->processor;
	return NULL;
}

static void judge_folders(const struct gpu_question *question, struct part_verdict *out)
{
	const char *processor = question->gpu->target.processor;
	const char *family = find_family(&out->targets, processor);
	struct judgement *judgement = &out->judgement;
	struct buffer code = { 0 };

	if (list_code(out->part, processor, &code)) {
		if (judgement->verdict == VERDICT_YES)
			judgement_conclude(judgement, VERDICT_YES, "it has kernels for %s",
					   processor);
		judge_code_files(question, &code, judgement);
	} else if (family) {
		judgement_conclude(judgement, VERDICT_UNKNOWN,
				   "it has kernels for %s, which may not include %s", family,
				   processor);
	} else {
		conclude_absent(question, out);
	}
	buffer_free(&code);
}

void judge_kernel_folder(const struct gpu_question *question, struct part_verdict *out)
{
	list_processors(out->part, &out->targets);
	judge_runtime(question, &out->judgement);
	if (out->judgement.verdict == VERDICT_NO)
		return;
	if (out->part->component->layout == LAYOUT_TENSILE)
		judge_tensile(question, out);
	else
		judge_folders(question, out);
}
