/* All that a check keeps of one file. It is read once, and judged later from memory. */
#pragma once

#include "client/codeobj/judge/code-file.h"
#include "client/codeobj/program/dynamic.h"
#include "client/codeobj/program/file-type.h"
#include "client/codeobj/program/pytorch.h"
#include "client/codeobj/program/rocm-library.h"

#include <sys/types.h>

struct file {
	enum file_type type;
	size_t number; /* from 0, among the files of its catalog */
	dev_t device;
	ino_t inode;

	char *problem; /* what kept it from being read in full, or NULL */
	bool damaged;  /* so that nothing else here can be relied on */
	/* The problem gives no reason to think that the file has code for AMD's GPUs. */
	bool problem_is_harmless;

	struct code_file *code; /* NULL if it has no GPU code */
	bool debug_only;	/* its GPU code was stripped */
	struct dynamic dynamic;
	struct rocm_library rocm;
	struct pytorch pytorch;
	struct buffer pieces; /* that a Tensile index names */
};

/*
 * Fills in a zeroed @file, of which only the first members may be set, from the whole of @input.
 * Of its GPU code it reads what could matter to @gpus, a buffer of struct target.
 */
void file_read(struct file *file, const char *name, struct input *input, const struct buffer *gpus);

/* Whether a file of this type can hold GPU code. */
bool file_is_binary(enum file_type type);

/* Whether file_read() has anything to do for a file of this type. */
bool file_is_worth_reading(enum file_type type);

/* Whether it is linked to a library of ROCm's. */
bool file_needs_rocm(const struct file *file);

void file_set_damaged(struct file *file, const char *problem);
void file_free(struct file *file);
