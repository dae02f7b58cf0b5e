/* How a machine or an image has set up its dynamic loader. */
#pragma once

#include "client/codeobj/program/ld-cache.h"
#include "client/codeobj/program/tree.h"

#define PLATFORM "x86_64"

struct system_setup {
	const char *lib; /* what $LIB means */
	const char *default_path;
	struct buffer preloads; /* names that each end with a NUL */

	struct tree *tree;
	struct tree_entry *root;
	struct ld_cache cache; /* zero until it is needed */
};

/* @preload is the value of LD_PRELOAD, or NULL. Its libraries come before the system's own. */
void system_setup_init(struct system_setup *setup, struct tree *tree, struct tree_entry *root,
		       const char *preload);
void system_setup_free(struct system_setup *setup);

const struct ld_cache *system_setup_cache(struct system_setup *setup);
