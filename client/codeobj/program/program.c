#include "client/codeobj/program/program.h"

#include "client/codeobj/program/environment.h"
#include "client/codeobj/program/name.h"
#include "proto/util/alloc.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct program {
	struct catalog *catalog;
	struct tree_entry *root;
	struct tree_entry *top; /* the folder or archive; NULL for a single file */
	struct file *file;	/* that was named; NULL for a folder */
	struct part_list *parts;
	struct buffer rocms;
	size_t unopened; /* archives inside it */
};

static struct tree_entry *find_current(struct tree *tree)
{
	char *path = getcwd(NULL, 0);
	struct tree_entry *top = tree_top(tree),
			  *found = path ? tree_find(tree, top, top, path) : NULL;

	free(path);
	return found ? found : top;
}

static struct gatherer *begin(struct program *program, struct tree_entry *folder,
			      struct tree_entry *current, const struct program_options *options)
{
	program->root = folder_root(catalog_tree(program->catalog), folder);
	program->parts = part_list_new(program->top);
	return gatherer_new(program->catalog, program->root,
			    program->root->parent ? program->root : current, program->top,
			    options->ignore_env, program->parts, &program->rocms);
}

static void open_folder(struct program *program, struct tree_entry *current,
			const struct program_options *options)
{
	struct gatherer *gatherer = begin(program, program->top, current, options);
	struct listing listing = { 0 };

	if (!program_is_damaged(program))
		folder_list(catalog_tree(program->catalog), program->root, program->top, &listing);
	program->unopened = environment_gather(program->catalog, &listing, gatherer, program->parts,
					       &program->rocms, program->root == program->top);
	gatherer_finish(gatherer);
	listing_free(&listing);
}

/* $ORIGIN is the real folder of a program, but for a library the one in which its name is. */
static struct tree_entry *find_origin(struct tree *tree, struct tree_entry *current,
				      const struct loaded *first)
{
	char *folder = xstrndup(first->name, (size_t)(basename(first->name) - first->name));
	struct tree_entry *origin = folder_follow(tree, current, folder);

	free(folder);
	if (first->entry && (first->file->dynamic.is_program || !origin ||
			     folder_root(tree, origin) != folder_root(tree, first->entry->parent)))
		return first->entry->parent;
	return origin ? origin : current;
}

static void open_file(struct program *program, const char *path, struct tree_entry *entry,
		      struct tree_entry *current, const struct program_options *options)
{
	struct loaded first = { .name = path, .file = program->file, .entry = entry };
	struct gatherer *gatherer;

	/* A folder's object files and archives are passed over, but one that is named is judged. */
	if (!first.file || (!file_is_binary(first.file->type) && !first.file->problem))
		first.file = program->file =
			catalog_read_as_binary(program->catalog, entry ? entry->path : path);
	first.origin = find_origin(catalog_tree(program->catalog), current, &first);
	gatherer = begin(program, first.origin, current, options);
	gatherer_add_file(gatherer, &first);
	gatherer_finish(gatherer);
}

static bool is_installed(const struct program *program, const struct part *part)
{
	const struct tree_entry *folder = part->folder;

	if (part->installed || part->component || rocm_is_library(part_name(part)))
		return true;
	if (!folder)
		return false;
	/* What comes with a ROCm of its own is a finished product, such as ollama. */
	return folder->in_archive || program->root->parent ||
	       (part->rocm && !part->rocm->is_missing &&
		entry_is_within(part->rocm->library, folder)) ||
	       name_matches(folder->path, "*/site-packages* */dist-packages*");
}

/* Settles what could not be known before all parts were. */
static void complete_parts(struct program *program, const struct program_options *options)
{
	parts_foreach(part, program->parts) {
		if (!part->rocm && part->folder)
			part->rocm = rocms_nearest(&program->rocms, part->folder);
		part->installed = is_installed(program, part);
		if (part->rocm && part->rocm->from_system && options->runs_elsewhere) {
			part->local_rocm = part->rocm;
			part->rocm = NULL;
		}
	}
	if (tree_is_full(catalog_tree(program->catalog)))
		part_list_add_fault(program->parts, PART_UNREADABLE, ".", TREE_FULL_MESSAGE);
}

/* A link in /proc can lead into another mount namespace, where its text does not. */
static struct tree_entry *find_path(struct tree *tree, struct tree_entry *current, const char *path)
{
	struct tree_entry *entry = *path ? folder_follow(tree, current, path) : NULL;
	struct stat named, found;

	if (!entry || !entry->parent || folder_root(tree, entry)->parent)
		return entry;
	if (stat(path, &named) < 0 || stat(entry->path, &found) < 0)
		return NULL;
	return named.st_dev == found.st_dev && named.st_ino == found.st_ino ? entry : NULL;
}

struct program *program_open(struct catalog *catalog, const char *path,
			     const struct program_options *options)
{
	struct program *program = xcalloc(1, sizeof(*program));
	struct tree *tree = catalog_tree(catalog);
	struct tree_entry *current = find_current(tree);
	struct tree_entry *entry = find_path(tree, current, path);

	program->catalog = catalog;
	if (entry && entry->type == ENTRY_FILE &&
	    catalog_read(catalog, entry)->type == FILE_ARCHIVE)
		catalog_open_archive(catalog, entry);
	program->file = entry ? entry->file : NULL;
	if (entry && entry->type == ENTRY_FOLDER) {
		program->top = entry;
		open_folder(program, current, options);
	} else {
		open_file(program, path, entry, current, options);
	}
	complete_parts(program, options);
	return program;
}

void program_free(struct program *program)
{
	part_list_free(program->parts);
	rocms_free(&program->rocms);
	free(program);
}

const struct part_list *program_parts(const struct program *program)
{
	return program->parts;
}

const struct part *program_own_part(const struct program *program)
{
	return program->top ? NULL : part_list_get(program->parts, 0);
}

const char *program_problem(const struct program *program)
{
	return program->file ? program->file->problem : NULL;
}

bool program_is_damaged(const struct program *program)
{
	return program->file && program->file->damaged;
}

bool program_is_empty(const struct program *program)
{
	parts_foreach(part, program->parts)
		if (part->kind != PART_NO_CODE)
			return false;
	return !program_problem(program) && !program->unopened;
}

void program_explain_empty(const struct program *program, struct buffer *out)
{
	const struct file *file = program->top ? NULL : program->file;

	if (program->unopened)
		buffer_printf(
			out,
			"its own files have no code for AMD's GPUs, but %zu archive%s inside it "
			"may have; unpack such files, or check them by their own names",
			program->unopened, program->unopened == 1 ? "" : "s");
	else if (file && file->problem)
		buffer_puts(out, file->problem);
	else if (file && file->debug_only)
		buffer_puts(out, DEBUG_ONLY_TEXT);
	else if (file && file->dynamic.needed.len)
		buffer_puts(out, "no GPU code for ROCm in it or in the libraries that it is linked "
				 "to; if it opens others while it runs, check their folder");
	else
		buffer_puts(out, "no GPU code for ROCm");
}

struct code_file *program_find_kpack(const struct program *program, struct tree_entry *folder,
				     const char *path)
{
	struct tree_entry *entry =
		tree_find(catalog_tree(program->catalog), program->root, folder, path);

	return entry && entry->type == ENTRY_FILE ? catalog_read(program->catalog, entry)->code
						  : NULL;
}
