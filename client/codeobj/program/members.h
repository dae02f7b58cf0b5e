/* The members of a wheel, a zip file or a tarball, read in one pass and never written to disk. */
#pragma once

#include "client/codeobj/program/tree.h"
#include "client/codeobj/reader/input.h"

/* An archive may unpack to this much, plus a multiple of its size. ROCm's ratios reach 14. */
#define ARCHIVE_FLOOR (256 * MIB)
#define ARCHIVE_RATIO_MAX 100

/* A binary is held in memory while it is read. The largest of ROCm's have under 2 GiB. */
#define MEMBER_BYTES_MAX (4096 * MIB)

struct member_visitor {
	/* Decides from its first FILE_HEAD_BYTES whether a regular file is to be unpacked. */
	bool (*wants)(struct tree_entry *entry, const char *head, void *data);
	/* @input lasts only for the call. */
	void (*read)(struct tree_entry *entry, struct input *input, void *data);
	void *data;
};

/* Adds the members of the file @fd to @tree, below @archive. Returns 0 or a negative errno. */
int members_read(int fd, struct tree *tree, struct tree_entry *archive,
		 const struct member_visitor *visitor, struct error *err);
