/*
 * A kpack archive holds the code objects of many libraries, usually for one target. Its table
 * files each under the name of its bundle, which is the library's name, "#" and an index.
 */
#pragma once

#include "client/codeobj/reader/walk.h"

struct kpack_entry {
	char *bundle_name, *target;
	struct span span;
	bool packed;
	uint64_t unpacked_size;
	size_t position; /* in the list to which it was added */
};

/* Appends a struct kpack_entry to @entries for each code object, or only for @library's. */
int kpack_read_table(struct binary *binary, struct span span, const char *library,
		     struct buffer *entries);
