/* Which of some targets the runtime would choose for a GPU, going by their IDs alone. */
#pragma once

#include "proto/rocm/verdict.h"

struct choice {
	enum verdict verdict;
	/* The runtime chooses a target. It may still be a no, if an override misleads it. */
	bool found;
	size_t target;	    /* the position of that target in the list */
	unsigned int score; /* under the relaxed policy; else 0 */
};

/* Whether each feature that @code states is set so on @gpu. Processors are not compared. */
bool match_features(const struct target *code, const struct target *gpu);

/* The generic family that the runtime puts @gpu in, or NULL. */
const char *match_family(const struct view *view, const struct view_gpu *gpu);

/* Whether the runtime finds the code of that family. Some releases of HIP miss it. */
enum support match_finds_family(const struct view *view, const struct view_gpu *gpu);

struct choice match_choose(const struct view *view, const struct view_gpu *gpu,
			   const struct target *targets, size_t count);

/* Adds a sentence on @choice to @reason. cures_find() tells what to do about a no. */
void match_explain(const struct view *view, const struct view_gpu *gpu,
		   const struct target *targets, size_t count, struct choice choice,
		   struct buffer *reason);
