/* Gathers the parts of a program: its libraries, their kernel folders, and the ROCm of each. */
#pragma once

#include "client/codeobj/program/part.h"

struct gatherer;

/*
 * Adds to @parts, and to @rocms, a list of struct brought_rocm. @top is the folder that is checked,
 * or NULL for a single file. For @root and @current, see loader_new().
 */
struct gatherer *gatherer_new(struct catalog *catalog, struct tree_entry *root,
			      struct tree_entry *current, const struct tree_entry *top,
			      bool ignore_env, struct part_list *parts, struct buffer *rocms);

/* Adds the libraries that were found by none of the files, and frees @gatherer. */
void gatherer_finish(struct gatherer *gatherer);

/* See loader_offer(). */
void gatherer_offer(struct gatherer *gatherer, struct tree_entry *entry);

/* Adds a file and its libraries. In a folder, it does so only if they lead to GPU code. */
void gatherer_add_file(struct gatherer *gatherer, const struct loaded *first);

/* Adds a kernel folder that no library points to, unless its component already has another. */
void gatherer_add_kernel_folder(struct gatherer *gatherer, const struct component *component,
				struct tree_entry *folder);
