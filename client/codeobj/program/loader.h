/* Finds the libraries of a program as glibc's dynamic loader would, without running anything. */
#pragma once

#include "client/codeobj/program/catalog.h"

/* Places in which a library is looked for. Spack's longest search paths take thousands. */
#define LOADER_LOOKUPS_MAX 2000000

/* A program or a library, as the loader came to it. */
struct loaded {
	const char *name;	   /* by which it was asked for */
	struct file *file;	   /* NULL if it was not found */
	struct tree_entry *entry;  /* NULL too for a first file that has no path */
	struct tree_entry *origin; /* what $ORIGIN means in it */
	size_t needed_by;	   /* a position in the list; 0 for the first file too */
	bool from_system;	   /* found by the machine's own cache or default folders */
	bool offered;		   /* found only through loader_offer() */
};

struct loader;

/*
 * @root is the top of the tree, or an image's own root. Relative paths start from @current.
 * @library_path and @preload are the values of LD_LIBRARY_PATH and LD_PRELOAD, or NULL.
 */
struct loader *loader_new(struct catalog *catalog, struct tree_entry *root,
			  struct tree_entry *current, const char *library_path,
			  const char *preload);
void loader_free(struct loader *loader);

/*
 * Offers a file or a link under its name and its SONAME, to be taken before the system's libraries.
 * Environments find their own libraries by means that no file records: Python has loaded them
 * already, or a script sets LD_LIBRARY_PATH.
 */
void loader_offer(struct loader *loader, struct tree_entry *entry);

/*
 * Fills the empty @list with a struct loaded for @first and for each library, in ldd's order. The
 * CPU that will run it is not known, so a library's variants for newer ones are all listed too.
 */
void loader_load(struct loader *loader, const struct loaded *first, struct buffer *list);

/* Whether LOADER_LOOKUPS_MAX was reached, after which nothing is found. */
bool loader_gave_up(const struct loader *loader);
