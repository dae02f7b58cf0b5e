/* What would turn a no into something better. */
#pragma once

#include "proto/rocm/view.h"

/* Each is left zero or empty if it would not help. */
struct cures {
	/* The job's own override is the cause. The other cures assume that it is gone. */
	bool unset_override;
	enum feature xnack;		     /* the setting of HSA_XNACK with which it runs */
	char override[sizeof("63.255.255")]; /* a value for HSA_OVERRIDE_GFX_VERSION */
	bool override_unofficial;	     /* with it the verdict is unknown, not yes */
	char override_mask[256];	     /* ROCR_VISIBLE_DEVICES, if it would harm other GPUs */
	unsigned int release;		     /* the oldest ROCm that would do */
	unsigned int last_release;	     /* or the newest, if later ones no longer do */
	bool later_release;		     /* or one that is later than any on record */
	char rebuild[sizeof("--offload-arch=") + TARGET_ID_MAX]; /* a flag for the compiler */
};

/* Finds the cures for a no from match_choose(), which it asks again to try each of them. */
void cures_find(const struct view *view, const struct view_gpu *gpu, const struct target *targets,
		size_t count, struct cures *out);

/* Adds a semicolon to @out unless it is empty, and returns it for the next clause. */
static inline struct buffer *cure_clause(struct buffer *out)
{
	buffer_separate(out, "; ");
	return out;
}

/* Adds a clause for each cure. */
void cures_explain(const struct cures *cures, struct buffer *out);

/* "or " if a variable is cure enough, so that another build is only an alternative. Else "". */
const char *cures_or(const struct cures *cures);
