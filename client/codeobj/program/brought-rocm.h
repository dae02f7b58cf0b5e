/* A ROCm that a program loads: the libraries of its runtime, and what they say together. */
#pragma once

#include "client/codeobj/program/loader.h"
#include "proto/rocm/runtime.h"

struct brought_rocm {
	/* Its HIP, or else its HSA runtime. If it is missing, the file that needs its HIP. */
	const struct tree_entry *library;
	bool is_missing;
	const struct tree_entry *hsa; /* or NULL */
	bool from_system;	      /* see struct loaded */
	bool release_is_exact;
	struct rocm_files files;
};

/* Each @list is a buffer of pointers to these, which stay valid as it grows. */

/* Returns the ROCm among a buffer of struct loaded, or NULL. Adds it to @list if it is new. */
struct brought_rocm *rocms_add(struct buffer *list, struct catalog *catalog,
			       struct tree_entry *root, const struct buffer *loaded);

/* The one whose files lie nearest to @entry, or NULL if @list is empty. */
struct brought_rocm *rocms_nearest(const struct buffer *list, const struct tree_entry *entry);

/* Tells those within @folder their release, such as "6.3.42131", if their own files do not. */
void rocms_set_release(const struct buffer *list, const struct tree_entry *folder,
		       const char *release);

/* The name of @rocm's HIP, if a host with another @release has none of that name; or NULL. */
const char *rocm_hip_missing_from(const struct brought_rocm *rocm, unsigned int release);

void rocms_free(struct buffer *list);
