/* The verdict on a whole program for one GPU, from the verdicts on its parts. */
#pragma once

#include "client/codeobj/check/part-verdict.h"

/* So that a verdict fits on a screen: this many lines of causes, and of notes, are given. */
#define FINDINGS_MAX 5

/*
 * @verdicts is a buffer with a struct part_verdict for each part. Sets the members of the GPU's
 * entry, but for its verdict.
 */
enum verdict gpu_verdict(const struct gpu_question *question, const struct buffer *verdicts,
			 json_t *members);
