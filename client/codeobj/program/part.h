/* The things that a program or a folder consists of, as far as they bear on its verdict. */
#pragma once

#include "client/codeobj/program/brought-rocm.h"
#include "client/codeobj/program/component.h"

enum part_kind {
	PART_CODE,	    /* a file with GPU code, or files of which each GPU needs one */
	PART_KERNEL_FOLDER, /* see kernel-folder.h */
	PART_NO_CODE,	    /* a program or a library that has none */
	PART_MISSING,	    /* a library that was not found */
	PART_UNREADABLE,
	PART_WRONG_BUILD, /* a PyTorch that is not for ROCm */
};

struct part {
	enum part_kind kind;
	/* It starts from the checked folder if it lies in that. A star stands for targets. */
	char *path;
	const struct component *component; /* or NULL */
	const char *if_optional;	   /* how the program does without it; NULL if it cannot */
	bool installed;			   /* its user did not build it, and cannot rebuild it */
	const struct brought_rocm *rocm;   /* that loads it; NULL for the node's */
	/* This machine's ROCm, which would load it here, if that of other hosts counts instead. */
	const struct brought_rocm *local_rocm;
	struct tree_entry *folder; /* in which it lies, or NULL */

	/* Of struct loaded for code, and of struct kernel_entry for a folder. */
	struct buffer files;
	char *reason; /* what is wrong with a part that has no files, or NULL */
};

const char *part_kind_name(enum part_kind kind);

/* What a part is called in a sentence: the name of its file, or of its component. */
const char *part_name(const struct part *part);

/* Whether a GPU has to be able to run something of it. */
bool part_has_kernels(const struct part *part);

struct part_list;

/* Paths are given from @top, unless that is NULL. */
struct part_list *part_list_new(const struct tree_entry *top);
void part_list_free(struct part_list *list);

/* NULL past the end. */
struct part *part_list_get(const struct part_list *list, size_t position);

#define parts_foreach(item, list)                                                                  \
	for (size_t item##_at = 0, item##_go = 1; item##_go; item##_go = 0)                        \
		for (struct part * (item); ((item) = part_list_get(list, item##_at)); item##_at++)

/* Adds a part whose other members are left to the caller. @path is absolute, or a bare name. */
struct part *part_list_add(struct part_list *list, enum part_kind kind, const char *path);

/* The same for one with a reason. */
struct part *part_list_add_fault(struct part_list *list, enum part_kind kind, const char *path,
				 const char *format, ...) PRINTF(4);

/*
 * Adds a file that the loader found at @path. Returns its part, or NULL if the list already had
 * the file, or if it @may_be_alternative and the list had one for another target.
 */
struct part *part_list_add_file(struct part_list *list, const char *path,
				const struct loaded *loaded, bool may_be_alternative);

/* Whether @path has a target in it, once the checked folder is left out. */
bool part_list_names_target(const struct part_list *list, const char *path);
