#include "client/codeobj/program/gather.h"

#include "client/codeobj/program/kernel-folder.h"
#include "client/codeobj/program/name.h"
#include "client/codeobj/program/symbol-version.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>

struct gatherer {
	struct catalog *catalog;
	struct tree_entry *root, *current;
	const struct tree_entry *top;
	bool ignore_env;
	struct part_list *parts;
	struct buffer *rocms;

	struct loader *loader;
	json_t *found;	 /* the set of the names of libraries that were found */
	json_t *missing; /* for each name that was not: the first file that needs it */
	json_t *needed;	 /* the set of those names that GPU code cannot do without */
	json_t *fatal;	 /* and of those without which a program cannot start */
	json_t *too_old; /* the set of the paths of libraries that lack a symbol version */
	json_t *claimed; /* the set of the paths of kernel folders, and of their components */
};

/* The caller's environment does not reach into an image. */
static const char *variable(const struct gatherer *gatherer, const char *name)
{
	return !name || gatherer->ignore_env || gatherer->root->parent ? NULL : getenv(name);
}

struct gatherer *gatherer_new(struct catalog *catalog, struct tree_entry *root,
			      struct tree_entry *current, const struct tree_entry *top,
			      bool ignore_env, struct part_list *parts, struct buffer *rocms)
{
	struct gatherer *gatherer = xmalloc(sizeof(*gatherer));

	*gatherer = (struct gatherer){ catalog,
				       root,
				       current,
				       top,
				       ignore_env,
				       parts,
				       rocms,
				       .found = json_object(),
				       .missing = json_object(),
				       .needed = json_object(),
				       .fatal = json_object(),
				       .too_old = json_object(),
				       .claimed = json_object() };
	gatherer->loader = loader_new(catalog, root, current, variable(gatherer, "LD_LIBRARY_PATH"),
				      variable(gatherer, "LD_PRELOAD"));
	return gatherer;
}

void gatherer_offer(struct gatherer *gatherer, struct tree_entry *entry)
{
	loader_offer(gatherer->loader, entry);
}

/* Returns NULL if the folder has been added before. @folder is NULL if it is not there. */
static struct part *add_kernel_folder(struct gatherer *gatherer, const struct component *component,
				      struct tree_entry *folder, const char *path)
{
	bool is_flat = component_has(component, NAMED_FOLDER_IS_FLAT) &&
		       variable(gatherer, component->variable);
	struct part *part;
	int r = 0;

	if (!name_set_add(gatherer->claimed, path))
		return NULL;
	part = part_list_add(gatherer->parts, PART_KERNEL_FOLDER, path);
	part->component = component;
	part->if_optional = component->if_optional;
	part->installed = true;
	part->folder = folder;
	if (folder)
		r = kernel_folder_read(gatherer->catalog, gatherer->root, folder,
				       is_flat ? LAYOUT_FLAT_TENSILE : component->layout,
				       &part->files);
	if (r < 0) {
		part->kind = PART_UNREADABLE;
		part->reason = xstrdup(strerror(-r));
	}
	return part;
}

void gatherer_add_kernel_folder(struct gatherer *gatherer, const struct component *component,
				struct tree_entry *folder)
{
	if (!json_object_get(gatherer->claimed, component->name))
		add_kernel_folder(gatherer, component, folder, folder->path);
}

/* Adds the kernel folder of a library that is the part @owner. */
static void add_folder_of(struct gatherer *gatherer, const struct part *owner,
			  const struct loaded *library)
{
	const struct component *component = owner->component;
	const char *named = variable(gatherer, component->variable);
	struct tree *tree = catalog_tree(gatherer->catalog);
	struct tree_entry *folder =
		named ? tree_find(tree, gatherer->root, gatherer->current, named)
		      : kernel_folder_find(tree, gatherer->root, component, library);
	struct buffer path = { 0 };
	struct part *part;

	if (folder && folder->type != ENTRY_FOLDER)
		folder = NULL;
	/* Older releases of the others keep their kernels in the library. */
	if (!folder && component->layout != LAYOUT_TENSILE)
		return;
	if (folder || named)
		buffer_puts(&path, folder ? folder->path : named);
	else
		buffer_printf(&path, "%s/%s", library->origin->path, component->usual_folder);
	name_set_add(gatherer->claimed, component->name);
	part = add_kernel_folder(gatherer, component, folder, buffer_text(&path));
	if (part) {
		part->if_optional = owner->if_optional;
		part->rocm = owner->rocm;
	}
	buffer_free(&path);
}

static const char *name_of(const struct loaded *loaded)
{
	return loaded->entry ? loaded->entry->name : basename(loaded->name);
}

static bool loads_pytorch(const struct buffer *list)
{
	records_foreach(struct loaded, loaded, *list)
		if (name_matches(name_of(loaded), "libtorch_hip[.-]*"))
			return true;
	return false;
}

/*
 * A program that links an optional library itself means to call it, unless it has only inherited
 * PyTorch's list of libraries. Otherwise a folder only offers it.
 */
static bool can_do_without(const struct gatherer *gatherer, const struct buffer *loaded,
			   const struct loaded *library)
{
	const struct loaded *list = (const struct loaded *)loaded->data;
	const struct loaded *asker = &list[library->needed_by];
	const struct component *component = component_of_library(name_of(asker));

	if (gatherer->top && entry_is_within(library->entry, gatherer->top))
		return !asker->file->dynamic.is_program || loads_pytorch(loaded);
	return library != list && component &&
	       (component->traits & AVOIDS_OPTIONAL || component->if_optional);
}

/* A file that is for no target in particular needs just those libraries that it names. */
static bool may_be_alternative(const struct gatherer *gatherer, const struct loaded *list,
			       const struct loaded *library)
{
	return gatherer->top && (library == list || library->offered ||
				 part_list_names_target(gatherer->parts, list->entry->path));
}

static void add_found(struct gatherer *gatherer, const struct buffer *loaded,
		      const struct loaded *library, const struct brought_rocm *rocm)
{
	const struct loaded *list = (const struct loaded *)loaded->data;
	struct part *part = part_list_add_file(
		gatherer->parts, library->entry ? library->entry->path : library->name, library,
		may_be_alternative(gatherer, list, library));

	if (library != list)
		name_set_add(gatherer->found, library->name);
	if (!part)
		return;
	part->rocm = rocm;
	part->installed = library->from_system;
	if (!part->component || !library->entry)
		return;
	if (can_do_without(gatherer, loaded, library))
		part->if_optional = part->component->if_optional;
	if (part->component->folders)
		add_folder_of(gatherer, part, library);
}

static bool has_kernels(const struct loaded *loaded)
{
	const struct component *component = component_of_library(name_of(loaded));

	return loaded->file &&
	       (loaded->file->code || (component && !(component->traits & IS_RUNTIME)));
}

/*
 * Environments have plug-ins for libraries that they may lack, such as one for each version of
 * FFmpeg. Such a library matters only to a plug-in that has GPU code of its own.
 */
static bool needs_all_libraries(const struct gatherer *gatherer, const struct loaded *first)
{
	return !gatherer->top || first->file->dynamic.is_program || has_kernels(first) ||
	       first->file->rocm.role;
}

static void add_missing(struct gatherer *gatherer, const char *name, const struct loaded *asker,
			bool is_needed, bool for_program)
{
	if (!json_object_get(gatherer->missing, name))
		json_object_set_new_nocheck(gatherer->missing, name, json_text(name_of(asker)));
	if (is_needed || rocm_is_library(name))
		name_set_add(gatherer->needed, name);
	if (is_needed && for_program)
		name_set_add(gatherer->fatal, name);
}

static void add_version_gap(struct gatherer *gatherer, const struct buffer *loaded)
{
	struct version_gap gap;

	if (version_gap_find(loaded, &gap) && gap.library->entry &&
	    name_set_add(gatherer->too_old, gap.library->entry->path))
		part_list_add_fault(gatherer->parts, PART_MISSING, gap.library->entry->path,
				    "version %s not found in it; needed by %s", gap.version,
				    name_of(gap.asker));
}

static bool leads_to_gpu(const struct buffer *list)
{
	records_foreach(struct loaded, loaded, *list)
		if (has_kernels(loaded) || rocm_is_library(name_of(loaded)))
			return true;
	return false;
}

static void add_loaded(struct gatherer *gatherer, const struct buffer *loaded, bool counts)
{
	const struct loaded *list = (const struct loaded *)loaded->data;
	const struct brought_rocm *rocm =
		rocms_add(gatherer->rocms, gatherer->catalog, gatherer->root, loaded);
	bool needs_all = counts && needs_all_libraries(gatherer, list);
	bool is_program = list->file->dynamic.is_program;

	records_foreach(struct loaded, library, *loaded) {
		if (!library->file)
			add_missing(gatherer, library->name, &list[library->needed_by], needs_all,
				    is_program);
		else if (counts)
			add_found(gatherer, loaded, library, rocm);
	}
	if (needs_all)
		add_version_gap(gatherer, loaded);
}

void gatherer_add_file(struct gatherer *gatherer, const struct loaded *first)
{
	struct buffer loaded = { 0 };
	bool counts;

	loader_load(gatherer->loader, first, &loaded);
	counts = !gatherer->top || leads_to_gpu(&loaded);
	/* A program may have its GPU code in a library that is missing, which is worth a note. */
	if (counts || first->file->dynamic.is_program || component_of_library(name_of(first)))
		add_loaded(gatherer, &loaded, counts);
	buffer_free(&loaded);
}

void gatherer_finish(struct gatherer *gatherer)
{
	const char *name;
	json_t *asker;

	/* A library of a folder may count on the search path of the program that loads it. */
	json_object_foreach(gatherer->missing, name, asker) {
		struct part *part;

		if (json_object_get(gatherer->found, name) &&
		    !json_object_get(gatherer->fatal, name))
			continue;
		part = part_list_add_fault(gatherer->parts, PART_MISSING, name,
					   "not found; needed by %s", json_string_value(asker));
		if (!json_object_get(gatherer->needed, name))
			part->if_optional = "that file has no GPU code of its own";
	}
	if (loader_gave_up(gatherer->loader))
		part_list_add_fault(gatherer->parts, PART_UNREADABLE, "its libraries",
				    "the search for them passes the limit of %d places",
				    LOADER_LOOKUPS_MAX);
	loader_free(gatherer->loader);
	json_decref(gatherer->found);
	json_decref(gatherer->missing);
	json_decref(gatherer->needed);
	json_decref(gatherer->fatal);
	json_decref(gatherer->too_old);
	json_decref(gatherer->claimed);
	free(gatherer);
}
