/* What can still go wrong once a code object has been chosen by its label. */
#pragma once

#include "client/codeobj/check/subject.h"
#include "proto/rocm/match.h"

/* From this release HIP leaves the reading of bundles to comgr. */
#define COMGR_RELEASE ROCM(6, 0)

struct attempt {
	const struct view *view;
	const struct view_gpu *gpu;
	const struct binary *binary;
	const struct bundle *bundle;
	const struct code_object *object;
	const struct summary *summary;
};

/* Each of these puts a sentence in the empty @reason, unless its verdict is yes. */

/* Whether HIP gets the code object out of its bundle, and the runtime's loader takes it. */
enum verdict attempt_load(const struct attempt *attempt, struct buffer *reason);

/* Whether the GPU has what each kernel needs, which the loader does not look at. */
enum verdict attempt_launch(const struct attempt *attempt, struct buffer *reason);

/* Whether two GPUs have the same limits for attempt_launch(). */
bool launch_same_limits(const struct gpu *a, const struct gpu *b);
