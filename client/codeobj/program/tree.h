/*
 * The files that a check has come across, by name. Those on disk are looked up when they are first
 * asked for. The members of an archive are added below the archive's own entry, as if it were a
 * folder, so that the same code follows links and finds libraries in both.
 */
#pragma once

#include "proto/util/buffer.h"

#include <stdbool.h>

/* The memory for entries and their paths. It holds about two million of them. */
#define TREE_BYTES_MAX (512 << 20)
#define TREE_FULL_MESSAGE "has more files than the limit of about two million"

/* Linux follows as many. */
#define TREE_LINKS_MAX 40

enum entry_type {
	ENTRY_MISSING, /* also a device, a socket or a FIFO, which we never open */
	ENTRY_FILE,
	ENTRY_FOLDER,
	ENTRY_LINK,
};

struct tree_entry {
	enum entry_type type;
	bool in_archive;
	bool listed; /* all of a folder's children are known */
	struct tree_entry *parent;
	const char *name; /* the last part of @path */
	char *link;
	struct buffer children; /* of struct tree_entry *; see tree_list() */
	void *children_by_name;
	struct file *file; /* what was read from it, or NULL; the tree does not own it */
	char path[];	   /* absolute and without links; empty for the machine's own root */
};

/* Walks a buffer of entry pointers. The loop's body may add to the buffer. */
#define entries_foreach(item, buffer)                                                              \
	for (size_t item##_at = 0, item##_go = 1; item##_go; item##_go = 0)                        \
		for (struct tree_entry * (item); ((item) = entries_get(&(buffer), item##_at));     \
		     item##_at++)

static inline size_t entries_count(const struct buffer *entries)
{
	return entries->len / sizeof(struct tree_entry *);
}

/* NULL past the end. */
static inline struct tree_entry *entries_get(const struct buffer *entries, size_t position)
{
	return position < entries_count(entries) ? ((struct tree_entry **)entries->data)[position]
						 : NULL;
}

static inline void entries_add(struct buffer *entries, const struct tree_entry *entry)
{
	buffer_add(entries, &entry, sizeof(struct tree_entry *));
}

struct tree;

struct tree *tree_new(void);
void tree_free(struct tree *tree);

/* The machine's own root folder. */
struct tree_entry *tree_top(const struct tree *tree);

/* Whether an entry was refused for TREE_BYTES_MAX, so that files may seem to be missing. */
bool tree_is_full(const struct tree *tree);

/*
 * Follows @path from @folder as the kernel would for a process whose root is @root. Returns a file
 * or a folder, or NULL if there is none, the links go round in a circle, or @folder is NULL.
 */
struct tree_entry *tree_find(struct tree *tree, struct tree_entry *root, struct tree_entry *folder,
			     const char *path);

/* Completes folder->children, sorted by name. Returns 0 or a negative errno. */
int tree_list(struct tree *tree, struct tree_entry *folder);

/* Turns the entry of an archive into an empty folder, for tree_add_member(). */
void tree_begin_archive(struct tree_entry *archive);

/*
 * Adds a member and the folders above it. A later member takes the place of an earlier one, as
 * when they are unpacked. Returns NULL if @path would not stay inside @archive or the tree is full.
 */
struct tree_entry *tree_add_member(struct tree *tree, struct tree_entry *archive, const char *path,
				   enum entry_type type, const char *link);

/* Whether @entry is @folder or lies below it. */
bool entry_is_within(const struct tree_entry *entry, const struct tree_entry *folder);

/* How many folders lie above both. The more, the nearer they are to each other. */
size_t entry_shared_depth(const struct tree_entry *a, const struct tree_entry *b);

/*
 * Whether @entry is or lies in /proc or /sys, of the machine or of @root. These hold no programs,
 * and reading some of their files has effects.
 */
bool entry_is_kernels_own(const struct tree_entry *entry, const struct tree_entry *root);
