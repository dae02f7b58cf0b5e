/* The folders in which libraries keep GPU code beside their own. */
#pragma once

#include "client/codeobj/program/component.h"
#include "client/codeobj/program/loader.h"

/* The first of the component's folders that is there for this @library, or NULL. */
struct tree_entry *kernel_folder_find(struct tree *tree, struct tree_entry *root,
				      const struct component *component,
				      const struct loaded *library);

/* A file or a folder in a kernel folder, under the name by which the library looks for it. */
struct kernel_entry {
	const char *name;
	struct tree_entry *entry;
	/* The folder, named after a target, in or below which it lies, or NULL. */
	const struct tree_entry *subfolder;
};

/*
 * Fills @out with a struct kernel_entry for all that @folder holds, and reads the indexes and
 * code that the GPUs need. Returns 0, or a negative errno if a folder cannot be listed.
 */
int kernel_folder_read(struct catalog *catalog, struct tree_entry *root, struct tree_entry *folder,
		       enum layout layout, struct buffer *out);
