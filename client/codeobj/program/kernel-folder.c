#include "client/codeobj/program/kernel-folder.h"

#include "client/codeobj/program/folder.h"
#include "client/codeobj/program/name.h"
#include "client/codeobj/program/tensile.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <stdlib.h>

static struct tree_entry *find_folder(struct tree *tree, struct tree_entry *root,
				      struct tree_entry *from, const char *path)
{
	struct tree_entry *found = tree_find(tree, root, from, path);

	return found && found->type == ENTRY_FOLDER ? found : NULL;
}

/* Several versions can be installed together, and each library has that of its own major one. */
static struct tree_entry *find_versioned(struct tree *tree, struct tree_entry *root,
					 struct tree_entry *versions, const char *rest,
					 const char *library_name)
{
	const char *suffix = strstr(library_name, ".so.");
	unsigned long major = suffix ? strtoul(suffix + strlen(".so."), NULL, 10) : 0;
	struct tree_entry *best = NULL;

	if (!versions || tree_list(tree, versions) < 0)
		return NULL;
	entries_foreach(child, versions->children) {
		struct tree_entry *version = find_folder(tree, root, versions, child->name);
		struct tree_entry *found = version ? find_folder(tree, root, version, rest) : NULL;

		if (found && (!best || strtoul(child->name, NULL, 10) == major))
			best = found;
	}
	return best;
}

struct tree_entry *kernel_folder_find(struct tree *tree, struct tree_entry *root,
				      const struct component *component,
				      const struct loaded *library)
{
	const char *folders = component->folders, *word;
	struct tree_entry *found = NULL;
	size_t len;

	while (!found && (word = text_next_word(&folders, " ", &len))) {
		char *path = xstrndup(word, len), *star = strstr(path, "*/");

		if (star)
			*star = '\0';
		found = find_folder(tree, root, library->origin, path);
		if (star)
			found = find_versioned(tree, root, found, star + 2, library->entry->name);
		free(path);
	}
	return found;
}

static int add_children(struct tree *tree, struct tree_entry *root, struct tree_entry *folder,
			const struct tree_entry *subfolder, struct buffer *out)
{
	int r = tree_list(tree, folder);

	entries_foreach(child, folder->children) {
		struct kernel_entry found = { child->name,
					      tree_find(tree, root, folder, child->name),
					      subfolder };

		if (found.entry)
			buffer_add(out, &found, sizeof(found));
	}
	return r;
}

static bool is_wanted(const struct catalog *catalog, const struct kernel_entry *found)
{
	char processor[PROCESSOR_NAME_MAX];

	return found->entry->type == ENTRY_FILE && name_processor(found->name, processor) &&
	       catalog_wants(catalog, found->name) &&
	       (tensile_is_code(found->name) || tensile_is_readable_index(found->name));
}

static void read_wanted(struct catalog *catalog, const struct buffer *found)
{
	struct buffer wanted = { 0 };

	records_foreach(struct kernel_entry, one, *found)
		if (is_wanted(catalog, one))
			entries_add(&wanted, one->entry);
	catalog_read_all(catalog, &wanted);
	buffer_free(&wanted);
}

/* Adds every file below one processor's folder, which is reached as @name, and reads its code. */
static int add_all_below(struct catalog *catalog, struct tree_entry *root,
			 struct tree_entry *folder, const struct tree_entry *name,
			 struct buffer *out)
{
	struct buffer code = { 0 };
	struct listing listing;
	int r = 0;

	folder_list(catalog_tree(catalog), root, folder, &listing);
	entries_foreach(entry, listing.files) {
		buffer_add(out, &(struct kernel_entry){ entry->name, entry, name },
			   sizeof(struct kernel_entry));
		if (tensile_is_code(entry->name))
			entries_add(&code, entry);
	}
	records_foreach(struct unreadable_folder, unreadable, listing.unreadable)
		r = unreadable->code;
	catalog_read_all(catalog, &code);
	buffer_free(&code);
	listing_free(&listing);
	return r;
}

int kernel_folder_read(struct catalog *catalog, struct tree_entry *root, struct tree_entry *folder,
		       enum layout layout, struct buffer *out)
{
	struct tree *tree = catalog_tree(catalog);
	int r = add_children(tree, root, folder, NULL, out);

	entries_foreach(child, folder->children) {
		struct tree_entry *subfolder = find_folder(tree, root, folder, child->name);

		if (r < 0 || !subfolder)
			continue;
		if (layout == LAYOUT_FOLDERS && catalog_has_gpu_for(catalog, child->name))
			r = add_all_below(catalog, root, subfolder, child, out);
		/* Tensile's newer builds have a folder for each target too. */
		if (layout == LAYOUT_TENSILE && text_after(child->name, "gfx"))
			r = add_children(tree, root, subfolder, child, out);
	}
	if (layout != LAYOUT_FOLDERS)
		read_wanted(catalog, out);
	return r;
}
