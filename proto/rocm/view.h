/* The GPUs as one job would see them, worked out by the runtime's own rules. */
#pragma once

#include "proto/model/inventory.h"
#include "proto/rocm/job.h"
#include "proto/rocm/runtime.h"
#include "proto/util/buffer.h"

struct view_gpu {
	const struct gpu *gpu;
	struct target target;	 /* after HSA_XNACK and any override */
	bool overridden;	 /* into another processor than its own */
	enum support known;	 /* to the runtime; always SUPPORT_YES unless the job names one */
	unsigned int rocr_index; /* what ROCR_VISIBLE_DEVICES calls it */
};

struct view {
	const struct inventory *inventory;
	struct job job;
	struct runtime runtime;
	bool xnack_switchable; /* HSA_XNACK=1 would take effect */
	size_t count;
	struct view_gpu *gpus;	/* in the job's order, so that a position is its visible_index */
	struct error why_empty; /* set if count is 0 */
};

/*
 * Reads JOB_PARAMS from @params, which must outlive the view, as must @inventory.
 * Returns 0, -EINVAL, or -ENODATA if the GPUs are not known. Call view_free() in any case.
 */
int view_init(struct view *view, const struct inventory *inventory, const json_t *params,
	      struct error *err);
void view_free(struct view *view);

/* A new object with the GPU's "index" and, for a caller, its "visible_index". */
json_t *view_new_entry(const struct view *view, const struct view_gpu *gpu);
