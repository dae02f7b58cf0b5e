/* What a path that is to be checked consists of: a program, a library, a folder or an archive. */
#pragma once

#include "client/codeobj/program/part.h"

struct program_options {
	bool ignore_env;
	/* The program is to run on other hosts, whose system folders hold their own ROCm. */
	bool runs_elsewhere;
};

struct program;

/* Reads all of it, through @catalog, which must outlive it. A failure is one of its parts. */
struct program *program_open(struct catalog *catalog, const char *path,
			     const struct program_options *options);
void program_free(struct program *program);

const struct part_list *program_parts(const struct program *program);

/* The part of the file that was named, or NULL for a folder or an archive. */
const struct part *program_own_part(const struct program *program);

/* Why the path itself could not be read in full, or NULL. If it is damaged it gets no verdict. */
const char *program_problem(const struct program *program);
bool program_is_damaged(const struct program *program);

/* Whether it has no part with GPU code, and none that may have any. */
bool program_is_empty(const struct program *program);

/* Adds what to say of a program in which no part has GPU code. */
void program_explain_empty(const struct program *program, struct buffer *out);

/* Lends the kpack archive at @path, which may be relative to @folder, or gives NULL. */
struct code_file *program_find_kpack(const struct program *program, struct tree_entry *folder,
				     const char *path);
