/* The most that a kernel may ask of a GPU. */
#pragma once

#include "proto/model/inventory.h"

enum limit {
	LIMIT_LDS_BYTES,
	LIMIT_WORKGROUP,
	LIMIT_WORKGROUP_X,
	LIMIT_WORKGROUP_Y,
	LIMIT_WORKGROUP_Z,
	LIMIT_WAVE32, /* 1 if the GPU has this wavefront size, and else 0 */
	LIMIT_WAVE64,
	LIMIT_COUNT,
};

/* A limit that is not known is UINT64_MAX. */
struct gpu_limits {
	uint64_t most[LIMIT_COUNT];
};

struct gpu_limits gpu_limits(const struct gpu *gpu);
