#include "client/codeobj/program/tree.h"

#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct tree {
	struct buffer entries; /* all of them, the top first */
	size_t bytes;
};

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct tree_entry *)a)->name, ((const struct tree_entry *)b)->name);
}

static int compare_pointers(const void *a, const void *b)
{
	return compare_entries(*(const struct tree_entry *const *)a,
			       *(const struct tree_entry *const *)b);
}

static struct tree_entry *known_child(const struct tree_entry *folder, const char *name)
{
	struct tree_entry **found = tfind(&(struct tree_entry){ .name = name },
					  &folder->children_by_name, compare_entries);

	return found ? *found : NULL;
}

/* The new entry is of a missing file. */
static struct tree_entry *add_child(struct tree *tree, struct tree_entry *folder, const char *name)
{
	size_t size = sizeof(*folder) + strlen(folder->path) + strlen(name) + 2;
	struct tree_entry *child;
	char *child_name;

	tree->bytes += size;
	if (tree_is_full(tree))
		return NULL;
	child = xcalloc(1, size);
	child_name = stpcpy(stpcpy(child->path, folder->path), "/");
	child->name = memcpy(child_name, name, strlen(name) + 1);
	child->parent = folder;
	child->in_archive = child->listed = folder->in_archive;
	if (!tsearch(child, &folder->children_by_name, compare_entries))
		abort();
	entries_add(&folder->children, child);
	entries_add(&tree->entries, child);
	return child;
}

/* @type is one of readdir()'s, which some file systems leave unknown. */
static struct tree_entry *add_from_disk(struct tree *tree, struct tree_entry *folder,
					const char *name, unsigned int type)
{
	struct tree_entry *child = add_child(tree, folder, name);
	char link[PATH_MAX];
	struct stat st;
	ssize_t len;

	if (!child)
		return NULL;
	if (type == DT_UNKNOWN && lstat(child->path, &st) == 0)
		type = IFTODT(st.st_mode);
	if (type == DT_REG)
		child->type = ENTRY_FILE;
	if (type == DT_DIR)
		child->type = ENTRY_FOLDER;
	if (type == DT_LNK && (len = readlink(child->path, link, sizeof(link))) > 0) {
		child->type = ENTRY_LINK;
		child->link = xstrndup(link, (size_t)len);
	}
	return child;
}

struct tree *tree_new(void)
{
	struct tree *tree = xcalloc(1, sizeof(*tree));
	struct tree_entry *top = xcalloc(1, sizeof(*top) + 1);

	top->type = ENTRY_FOLDER;
	top->name = top->path;
	entries_add(&tree->entries, top);
	return tree;
}

static void keep_entry(UNUSED void *entry)
{
}

void tree_free(struct tree *tree)
{
	entries_foreach(entry, tree->entries) {
		tdestroy(entry->children_by_name, keep_entry);
		buffer_free(&entry->children);
		free(entry->link);
		free(entry);
	}
	buffer_free(&tree->entries);
	free(tree);
}

struct tree_entry *tree_top(const struct tree *tree)
{
	return entries_get(&tree->entries, 0);
}

bool tree_is_full(const struct tree *tree)
{
	return tree->bytes > TREE_BYTES_MAX;
}

/* Copies the next part of a path other than ".". A name that is too long becomes "". */
static bool next_name(const char **path, char name[NAME_MAX + 1])
{
	const char *word;
	size_t len;

	do
		word = text_next_word(path, "/", &len);
	while (word && len == 1 && *word == '.');
	if (word)
		*(char *)mempcpy(name, word, len > NAME_MAX ? 0 : len) = '\0';
	return word != NULL;
}

static struct tree_entry *step(struct tree *tree, struct tree_entry *root,
			       struct tree_entry *folder, const char *name)
{
	struct tree_entry *child;

	if (folder->type != ENTRY_FOLDER || !*name)
		return NULL;
	if (!strcmp(name, ".."))
		return folder == root || !folder->parent ? folder : folder->parent;
	child = known_child(folder, name);
	return child || folder->listed ? child : add_from_disk(tree, folder, name, DT_UNKNOWN);
}

static struct tree_entry *follow(struct tree *tree, struct tree_entry *root, struct tree_entry *at,
				 const char *path, unsigned int *links)
{
	char name[NAME_MAX + 1];

	if (at && *path == '/')
		at = root;
	while (at && next_name(&path, name)) {
		at = step(tree, root, at, name);
		if (at && at->type == ENTRY_LINK)
			at = ++*links > TREE_LINKS_MAX
				     ? NULL
				     : follow(tree, root, at->parent, at->link, links);
	}
	return at && at->type != ENTRY_MISSING ? at : NULL;
}

struct tree_entry *tree_find(struct tree *tree, struct tree_entry *root, struct tree_entry *folder,
			     const char *path)
{
	unsigned int links = 0;

	return follow(tree, root, folder, path, &links);
}

static int read_folder(struct tree *tree, struct tree_entry *folder)
{
	DIR *dir = opendir(folder->parent ? folder->path : "/");
	const struct dirent *found;
	int r;

	if (!dir)
		return -errno;
	for (errno = 0; (found = readdir(dir)); errno = 0)
		if (strcmp(found->d_name, ".") != 0 && strcmp(found->d_name, "..") != 0 &&
		    !known_child(folder, found->d_name))
			add_from_disk(tree, folder, found->d_name, found->d_type);
	r = -errno;
	closedir(dir);
	folder->listed = r == 0;
	return r;
}

int tree_list(struct tree *tree, struct tree_entry *folder)
{
	int r = folder->listed ? 0 : read_folder(tree, folder);

	if (folder->children.len)
		qsort(folder->children.data, entries_count(&folder->children),
		      sizeof(struct tree_entry *), compare_pointers);
	return r;
}

void tree_begin_archive(struct tree_entry *archive)
{
	archive->type = ENTRY_FOLDER;
	archive->in_archive = archive->listed = true;
}

struct tree_entry *tree_add_member(struct tree *tree, struct tree_entry *archive, const char *path,
				   enum entry_type type, const char *link)
{
	struct tree_entry *at = archive;
	char name[NAME_MAX + 1];

	if (*path == '/')
		return NULL;
	while (at && next_name(&path, name)) {
		struct tree_entry *child = known_child(at, name);

		/* A member below a link would be written wherever the link leads. */
		if (!*name || !strcmp(name, "..") || at->type == ENTRY_LINK)
			return NULL;
		at->type = ENTRY_FOLDER;
		at = child ? child : add_child(tree, at, name);
	}
	/* A folder that has members stays one, so that they are not lost. */
	if (!at || at == archive || at->children.len)
		return at;
	free(at->link);
	at->type = type;
	at->link = link ? xstrdup(link) : NULL;
	at->file = NULL;
	return at;
}

bool entry_is_within(const struct tree_entry *entry, const struct tree_entry *folder)
{
	while (entry && entry != folder)
		entry = entry->parent;
	return entry != NULL;
}

size_t entry_shared_depth(const struct tree_entry *a, const struct tree_entry *b)
{
	size_t depth = 0;

	for (const char *x = a->path, *y = b->path; *x && *x == *y; x++, y++)
		depth += *x == '/';
	return depth;
}

bool entry_is_kernels_own(const struct tree_entry *entry, const struct tree_entry *root)
{
	for (; entry->parent; entry = entry->parent)
		if (entry->parent == root || !entry->parent->parent)
			if (!strcmp(entry->name, "proc") || !strcmp(entry->name, "sys"))
				return true;
	return false;
}
