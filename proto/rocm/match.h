/* Which of some targets the runtime would choose for a GPU, going by their IDs alone. */
#pragma once

#include "proto/rocm/view.h"

/* From best to worst, so that the verdict on several things is the largest. */
enum verdict {
	VERDICT_YES,
	VERDICT_UNKNOWN,
	VERDICT_NO,
};

const char *verdict_name(enum verdict verdict);

struct choice {
	enum verdict verdict;
	size_t target;	    /* a position in the list, unless the verdict is no */
	unsigned int score; /* under the relaxed policy; else 0 */
};

/* Whether each feature that @code states is set so on @gpu. Processors are not compared. */
bool match_features(const struct target *code, const struct target *gpu);

/* The generic family whose code the runtime would take for @gpu, or NULL. */
const char *match_family(const struct view *view, const struct view_gpu *gpu);

/* Whether code for the processor @code also runs on @gpu under the relaxed policy. */
bool match_is_relative(const char *code, const char *gpu);

struct choice match_choose(const struct view *view, const struct view_gpu *gpu,
			   const struct target *targets, size_t count);

/* Adds a sentence on @choice to @reason; for a no, with the cures. */
void match_explain(const struct view *view, const struct view_gpu *gpu,
		   const struct target *targets, size_t count, struct choice choice,
		   struct buffer *reason);

/* Whether two GPUs of a view get the same choice and the same words, whatever the targets. */
bool match_same_kind(const struct view_gpu *a, const struct view_gpu *b);

/* The runtime that the verdicts assume, as a new object. */
json_t *match_describe_runtime(const struct view *view);
