/* The verdict on one part of a program, for one GPU. */
#pragma once

#include "client/codeobj/judge/judge.h"
#include "client/codeobj/program/program.h"

struct part_verdict {
	const struct part *part;
	struct judgement judgement;
	/* The targets that it has code for, against which a cure for another part is tried. */
	struct buffer targets;
	const char *if_optional; /* the part's, unless it would take the other parts down with it */
	/* It gets a yes, but the user should know its reason. */
	bool is_remarkable;
};

/* What is being asked: whether a @program runs on a @gpu of a @view. */
struct gpu_question {
	const struct program *program;
	const struct view *view;
	const struct view_gpu *gpu;
};

/* A part without GPU code gets a judgement with no_code set. */
void part_judge(const struct gpu_question *question, const struct part *part,
		struct part_verdict *out);
void part_verdict_free(struct part_verdict *verdict);

/* The rest is for the judging of kernel folders. */

/* Judges @count files of which the GPU needs one. The labels of their code go into @targets. */
void judge_alternatives(const struct gpu_question *question, const struct loaded *files,
			size_t count, struct buffer *targets, struct judgement *out);

/* Judges by a buffer of @targets alone, as `match` would. */
void judge_targets(const struct gpu_question *question, const struct buffer *targets,
		   struct judgement *out);

/* Judges code that is known to be for the GPU, so that only the runtime can be at fault. */
void judge_runtime(const struct gpu_question *question, struct judgement *out);

/* Gives @judgement another verdict and reason. Its cures stay. */
void judgement_conclude(struct judgement *judgement, enum verdict verdict, const char *format, ...)
	PRINTF(3);
