#include "client/codeobj/program/folder.h"

#include "client/codeobj/program/tensile.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>

struct folder_walk {
	struct tree *tree;
	struct tree_entry *root, *top;
	struct listing *listing;
	struct buffer folders; /* those to list, and those that have been */
	void *outside;	       /* the entries outside of @top that were reached */
};

static int compare_addresses(const void *a, const void *b)
{
	return (uintptr_t)a < (uintptr_t)b ? -1 : a != b;
}

static void keep_entry(UNUSED void *entry)
{
}

static void add_entry(struct folder_walk *walk, struct tree_entry *entry)
{
	if (entry->type == ENTRY_FILE)
		entries_add(&walk->listing->files, entry);
	if (entry->type == ENTRY_FOLDER && !entry_is_kernels_own(entry, walk->root))
		entries_add(&walk->folders, entry);
}

/* What lies outside can be reached by several links, or by a link and through its folder. */
static void add_from_outside(struct folder_walk *walk, struct tree_entry *entry)
{
	if (entry == walk->top || tfind(entry, &walk->outside, compare_addresses))
		return;
	if (!tsearch(entry, &walk->outside, compare_addresses))
		abort();
	add_entry(walk, entry);
}

static void add_link(struct folder_walk *walk, struct tree_entry *link)
{
	struct tree_entry *target = tree_find(walk->tree, walk->root, link->parent, link->name);
	bool inside = target && entry_is_within(target, walk->top);

	if (!target || (link->in_archive && !inside) || entry_is_kernels_own(target, walk->root))
		return;
	if (target->type == ENTRY_FILE)
		entries_add(&walk->listing->links, link);
	if (!inside && !entry_is_within(walk->top, target) && !entry_is_within(link, target))
		add_from_outside(walk, target);
}

static const struct component *component_of(const struct tree_entry *folder)
{
	const struct component *component = component_of_folder(folder->path);

	entries_foreach(child, folder->children)
		if (!component && tensile_is_index(child->name))
			component = component_of_stray_tensile();
	return component;
}

static void list_one(struct folder_walk *walk, struct tree_entry *folder)
{
	struct listing *listing = walk->listing;
	struct unreadable_folder failure = { folder, tree_list(walk->tree, folder) };
	struct kernel_folder kernels = { folder, component_of(folder) };
	bool inside = entry_is_within(folder, walk->top);

	if (failure.code < 0) {
		buffer_add(&listing->unreadable, &failure, sizeof(failure));
		return;
	}
	if (kernels.component)
		buffer_add(&listing->kernel_folders, &kernels, sizeof(kernels));
	if (component_of_folder(folder->path))
		return;
	entries_foreach(child, folder->children) {
		if (kernels.component && tensile_is_file(child->name))
			continue;
		if (child->type == ENTRY_LINK)
			add_link(walk, child);
		else if (child->type == ENTRY_FOLDER && child->file)
			entries_add(&listing->files, child); /* an archive that was opened before */
		else
			(inside ? add_entry : add_from_outside)(walk, child);
	}
}

void folder_list(struct tree *tree, struct tree_entry *root, struct tree_entry *folder,
		 struct listing *out)
{
	struct folder_walk walk = { .tree = tree, .root = root, .top = folder, .listing = out };

	*out = (struct listing){ 0 };
	entries_add(&walk.folders, folder);
	entries_foreach(next, walk.folders)
		list_one(&walk, next);
	tdestroy(walk.outside, keep_entry);
	buffer_free(&walk.folders);
}

void listing_free(struct listing *listing)
{
	buffer_free(&listing->files);
	buffer_free(&listing->links);
	buffer_free(&listing->kernel_folders);
	buffer_free(&listing->unreadable);
}

struct tree_entry *folder_root(struct tree *tree, struct tree_entry *folder)
{
	static const char *const signs[] = { "etc/os-release", "usr/lib/os-release",
					     "etc/ld.so.cache", "etc/ld.so.conf" };

	for (; folder->parent; folder = folder->parent)
		array_foreach(sign, signs)
			if (tree_find(tree, folder, folder, *sign))
				return folder;
	return folder;
}

struct tree_entry *folder_follow(struct tree *tree, struct tree_entry *folder, const char *path)
{
	struct tree_entry *at = *path == '/' ? tree_top(tree) : folder;
	const char *word;
	size_t len;

	while (at && (word = text_next_word(&path, "/", &len))) {
		char *name = xstrndup(word, len);

		at = tree_find(tree, strcmp(name, "..") ? folder_root(tree, at) : tree_top(tree),
			       at, name);
		free(name);
	}
	return at;
}
