/* The verdict on one file, for one GPU under one ROCm. */
#pragma once

#include "client/codeobj/judge/code-file.h"
#include "proto/rocm/cure.h"
#include "proto/rocm/verdict.h"

/* Before this release, a bundle that HIP cannot load takes the program's others with it. */
#define SEPARATE_BUNDLES_RELEASE ROCM(5, 7)

struct judgement {
	enum verdict verdict;
	struct buffer reason; /* without the cures */
	struct cures cures;   /* for the first bundle that fares worst */
	/* It has no GPU code (an unknown), or only unneeded bundles without kernels (a yes). */
	bool no_code;
	bool needs_device_package; /* it uses kpack archives, and there is none for the GPU */

	/* What was chosen in that bundle. The processor is empty if nothing was. */
	struct target target;
	unsigned int version, score;

	size_t bundles;		      /* less the lost ones that have no kernels */
	size_t lost_bundles;	      /* of those, how many would not load */
	size_t absent_bundles;	      /* of those, how many just have no entry for the GPU */
	enum verdict present_verdict; /* the worst among the bundles that are not absent */
	/* The kernels in them, and the first few names, if other bundles would load. */
	size_t lost_kernel_count;
	json_t *lost_kernels;
};

/* @file must have been preloaded for @gpu, without a failure. */
void judge_file(struct code_file *file, const struct view *view, const struct view_gpu *gpu,
		struct judgement *out);
void judgement_free(struct judgement *judgement);

/* Sets the members of a GPU's entry, but for its verdict. The reason ends with the cures. */
void judgement_to_json(const struct judgement *judgement, json_t *members);
