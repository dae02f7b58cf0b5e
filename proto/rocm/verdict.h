/* The verdict on a host, from those on the GPUs that a job sees there. */
#pragma once

#include "proto/rocm/view.h"

/* From best to worst, so that the verdict on several things is the largest. */
enum verdict {
	VERDICT_YES,
	VERDICT_UNKNOWN,
	VERDICT_NO,
};

const char *verdict_name(enum verdict verdict);

/* Judges one kind of GPU, and puts what it has to say about it in the object @members. */
typedef enum verdict judge_fn(const struct view *view, const struct view_gpu *gpu, json_t *members,
			      void *data);

/*
 * Calls @judge once for each kind of GPU in @view. Gives @result its "runtime", its "gpus", its
 * "verdict" and, if no GPU is in view, the "reason" for that no.
 */
enum verdict view_judge(const struct view *view, judge_fn *judge, void *data, json_t *result);

/* Adds bytes to @out that are equal only for views, of one job, that give the same results. */
void view_add_fingerprint(const struct view *view, struct buffer *out);
