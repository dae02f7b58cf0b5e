/* What one library of the ROCm runtime says about the ROCm that it belongs to. */
#pragma once

#include "client/codeobj/reader/binary.h"
#include "proto/rocm/release.h"

#include <jansson.h>

enum rocm_role {
	ROLE_NONE,
	ROLE_HSA,
	ROLE_HIP,
	ROLE_COMGR,
	ROLE_COUNT,
};

struct rocm_library {
	enum rocm_role role;
	unsigned int release; /* the oldest that it can be from, or 0 */
	bool exact;	      /* and it is from no later one */
	json_t *processors;   /* the names that it knows, or NULL */
	enum support spirv, kpack;
};

enum rocm_role rocm_role_of(const char *file_name);

/* @binary has the code objects that lie in @span. rocm_library_free() follows even a failure. */
int rocm_library_read(struct rocm_library *library, const char *file_name, struct span span,
		      const struct binary *binary);
void rocm_library_free(struct rocm_library *library);

/* Whether the file of this name is one of ROCm's main libraries, or PyTorch's for ROCm. */
bool rocm_is_library(const char *file_name);
