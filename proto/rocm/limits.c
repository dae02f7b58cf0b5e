#include "proto/rocm/limits.h"

#include "proto/util/json.h"

/* A GPU that the node's runtime does not know has no ISA, and so no known limits. */
static uint64_t limit_from(const json_t *value)
{
	return json_integer_value(value) > 0 ? (uint64_t)json_integer_value(value) : UINT64_MAX;
}

/* The runtime reports one size. Those that report 32 may have 64 too, which the table knows. */
static bool has_wavefront(const struct gpu *gpu, json_int_t size, unsigned int trait)
{
	const struct processor *processor = processor_by_name(gpu->target.processor);

	if (processor)
		return processor->traits & trait;
	return json_get_int(gpu->json, "wavefront_size", size) <= size;
}

struct gpu_limits gpu_limits(const struct gpu *gpu)
{
	const json_t *isa = json_array_get(json_object_get(gpu->json, "isas"), 0);
	const json_t *dimensions = json_object_get(isa, "workgroup_max_dim");
	struct gpu_limits limits = { {
		[LIMIT_LDS_BYTES] = limit_from(json_object_get(gpu->json, "lds_bytes")),
		[LIMIT_WORKGROUP] = limit_from(json_object_get(isa, "workgroup_max_size")),
		[LIMIT_WAVE32] = has_wavefront(gpu, 32, WAVE32),
		[LIMIT_WAVE64] = has_wavefront(gpu, 64, WAVE64),
	} };

	for (size_t axis = 0; axis < 3; axis++)
		limits.most[LIMIT_WORKGROUP_X + axis] =
			limit_from(json_array_get(dimensions, axis));
	return limits;
}
