/* The GPUs as one job would see them, worked out by the runtime's own rules. */
#pragma once

#include "proto/model/inventory.h"
#include "proto/rocm/job.h"
#include "proto/rocm/runtime.h"
#include "proto/util/buffer.h"

#define NO_RUNTIME_REASON "the node has no ROCm; name the one that the job brings with --rocm"

struct view_gpu {
	const struct gpu *gpu;
	struct target target;	 /* after HSA_XNACK and any override */
	bool overridden;	 /* into another processor than its own */
	enum support known;	 /* to the HSA runtime and to HIP */
	enum support hsa_known;	 /* to the HSA runtime */
	unsigned int rocr_index; /* what ROCR_VISIBLE_DEVICES calls it */
};

/* How code gets to the HSA runtime's loader. */
enum route {
	ROUTE_BUNDLE, /* HIP chooses it from a bundle, by its label */
	ROUTE_MODULE, /* it is handed to HIP as it is */
	ROUTE_HSA,    /* it does not pass through HIP */
};

struct view {
	const struct inventory *inventory;
	struct job job;
	struct runtime runtime;
	bool xnack_switchable; /* HSA_XNACK=1 would take effect */
	enum route route;
	/*
	 * The first @visible_count are those that the job sees, in its order. The rest would be
	 * seen too if the job's ROCm knew them, and are here so that a verdict can say so.
	 */
	struct view_gpu *gpus;
	size_t count, visible_count;
	struct error why_empty; /* set if visible_count is 0 */
	/* All that the HSA runtime opens, known or not. An override would apply to each. */
	struct view_gpu *opened;
	size_t opened_count;
};

/*
 * Reads JOB_PARAMS from @params, which must outlive the view, as must @inventory.
 * Returns 0, -EINVAL, or -ENODATA if the GPUs are not known. Call view_free() in any case.
 */
int view_init(struct view *view, const struct inventory *inventory, const json_t *params,
	      struct error *err);

/*
 * The same, for a program that brings the ROCm in @files, which may be NULL. A release that
 * @params names outranks it. The arrays in @files must outlive the view.
 */
int view_init_bundled(struct view *view, const struct inventory *inventory, const json_t *params,
		      const struct rocm_files *files, struct error *err);
void view_free(struct view *view);

/* Returns -ENODATA, with the cause, if there is no ROCm to judge code by. */
int view_require_runtime(const struct view *view, struct error *err);

/* Changes copies of a view and of its GPU, for code that takes another route. */
void view_set_route(struct view *view, struct view_gpu *gpu, enum route route);

/* Adds the sentence that says which part of the job's ROCm does not know @gpu. */
void view_explain_unknown(const struct view *view, const struct view_gpu *gpu, struct buffer *out);

/* A new object with the GPU's "index" and, for a caller, its "visible_index". */
json_t *view_new_entry(const struct view *view, const struct view_gpu *gpu);
