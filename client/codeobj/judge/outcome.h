/* How one bundle fares on one GPU. */
#pragma once

#include "client/codeobj/judge/chosen-code.h"
#include "client/codeobj/judge/code-file.h"

struct outcome {
	struct finding finding;
	bool lost;   /* nothing of it loads */
	bool absent; /* and that is because it has no entry for the GPU */
	/* Of the chosen code object, unless it is lost. */
	struct target label;
	unsigned int version, score;
	const struct summary *kernels; /* of any of its code objects, or NULL */
	bool registered;	       /* as in struct bundle */
	const char *member;
};

void outcome_of_bundle(struct code_file *file, const struct bundle *bundle, const struct view *view,
		       const struct view_gpu *gpu, struct outcome *out);

/*
 * Sets an outcome for each bundle that @file keeps in kpack archives. Returns whether there is
 * an archive for the GPU.
 */
bool outcomes_from_kpack(struct code_file *file, const struct view *view,
			 const struct view_gpu *gpu, struct outcome *outcomes);
