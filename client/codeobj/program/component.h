/* The libraries whose own bundles do not tell whether they work, and what does. */
#pragma once

#include <stdbool.h>

enum component_trait {
	/* It is part of the runtime. Any kernels in it are its own business, not the program's. */
	IS_RUNTIME = 1 << 0,
	/* It builds some of its source files for only some targets, and knows which. */
	UNEVEN_BUNDLES = 1 << 1,
	/* It compiles the kernels that it lacks while the program runs. */
	COMPILES_KERNELS = 1 << 2,
	/* It calls an optional component only on the GPUs that this works on. */
	AVOIDS_OPTIONAL = 1 << 3,
	/* In a folder that its variable names, it looks for no folder of the GPU's own. */
	NAMED_FOLDER_IS_FLAT = 1 << 4,
};

/* How the GPU code that lies beside a library is arranged. */
enum layout {
	LAYOUT_NONE,
	LAYOUT_TENSILE,	     /* an index for each processor, and the files that it names */
	LAYOUT_FLAT_TENSILE, /* the same, but never in a folder for each target */
	LAYOUT_FOLDERS,	     /* a folder for each processor or family */
};

/* Patterns are the shell's, and spaces separate those of a list. */
struct component {
	const char *name;
	const char *libraries;	 /* patterns for their file names */
	const char *if_optional; /* how programs do without it; NULL if they cannot */
	unsigned int traits;

	enum layout layout;
	const char *variable; /* of the environment, which names the code's folder */
	const char *folders;  /* or else where the library looks, from its own folder, in order */
	const char *usual_folder; /* the one of those to name if none is there */
	const char *known_as; /* patterns for that folder's path, to tell it without the library */
	const char *failure;  /* what happens if the code is not there */
};

/* These return NULL for what belongs to no component. */
const struct component *component_of_library(const char *file_name);
const struct component *component_of_folder(const char *path);

/* For Tensile's files in a folder whose path does not say whose they are. */
const struct component *component_of_stray_tensile(void);

/* Accepts NULL. */
bool component_has(const struct component *component, unsigned int traits);
