/* What lies below a folder or in an archive, before any of it is read. */
#pragma once

#include "client/codeobj/program/component.h"
#include "client/codeobj/program/tree.h"

struct unreadable_folder {
	struct tree_entry *entry;
	int code;
};

struct kernel_folder {
	struct tree_entry *entry;
	const struct component *component;
};

/* Each entry comes once, in the order of the names. */
struct listing {
	struct buffer files;	      /* of entries, also those outside to which links lead */
	struct buffer links;	      /* of the entries of links to files */
	struct buffer kernel_folders; /* of struct kernel_folder; their files are not listed */
	struct buffer unreadable;     /* of struct unreadable_folder */
};

/* Links are followed as if @root were the root, unless they lead up to @folder or above it. */
void folder_list(struct tree *tree, struct tree_entry *root, struct tree_entry *folder,
		 struct listing *out);
void listing_free(struct listing *listing);

/* The root of the unpacked image in which @folder lies, or else the top of the tree. */
struct tree_entry *folder_root(struct tree *tree, struct tree_entry *folder);

/* Like tree_find(), for a path that a user typed, which may lead into an image. */
struct tree_entry *folder_follow(struct tree *tree, struct tree_entry *folder, const char *path);
