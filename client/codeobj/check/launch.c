#include "client/codeobj/check/load.h"
#include "proto/util/json.h"

#include <inttypes.h>

static const char *const demand_units[DEMAND_COUNT] = {
	[DEMAND_LDS] = "bytes of LDS",
	[DEMAND_WORKGROUP] = "work-items in a workgroup",
	[DEMAND_WORKGROUP_X] = "work-items in x",
	[DEMAND_WORKGROUP_Y] = "work-items in y",
	[DEMAND_WORKGROUP_Z] = "work-items in z",
};

struct limits {
	uint64_t most[DEMAND_COUNT];
};

/* A GPU that only an override has revived has no ISA, and so no known limits. */
static uint64_t limit_from(const json_t *value)
{
	return json_integer_value(value) > 0 ? (uint64_t)json_integer_value(value) : UINT64_MAX;
}

/* The runtime reports one size. Those that report 32 may have 64 too, which the table knows. */
static bool has_wavefront(const struct gpu *gpu, json_int_t size, unsigned int trait)
{
	json_int_t reported = json_get_int(gpu->json, "wavefront_size", size);

	if (processor_by_name(gpu->target.processor))
		return processor_has(gpu->target.processor, trait);
	return reported <= size;
}

static struct limits limits_of(const struct gpu *gpu)
{
	const json_t *isa = json_array_get(json_object_get(gpu->json, "isas"), 0);
	struct limits limits = { {
		[DEMAND_LDS] = limit_from(json_object_get(gpu->json, "lds_bytes")),
		[DEMAND_WORKGROUP] = limit_from(json_object_get(isa, "workgroup_max_size")),
		[DEMAND_WAVE32] = has_wavefront(gpu, 32, WAVE32),
		[DEMAND_WAVE64] = has_wavefront(gpu, 64, WAVE64),
	} };

	for (size_t axis = 0; axis < 3; axis++)
		limits.most[DEMAND_WORKGROUP_X + axis] =
			limit_from(json_array_get(json_object_get(isa, "workgroup_max_dim"), axis));
	return limits;
}

bool launch_same_limits(const struct gpu *a, const struct gpu *b)
{
	struct limits x = limits_of(a), y = limits_of(b);

	return !memcmp(&x, &y, sizeof(x));
}

enum verdict attempt_launch(const struct attempt *attempt, struct buffer *reason)
{
	const struct limits limits = limits_of(attempt->gpu->gpu);

	for (int kind = 0; kind < DEMAND_COUNT; kind++) {
		const struct demand *demand = &attempt->summary->demands[kind];

		if (demand->amount <= limits.most[kind])
			continue;
		buffer_printf(reason, "the code loads, but kernel %s needs ", demand->kernel);
		if (demand_units[kind])
			buffer_printf(reason, "%" PRIu64 " %s, and the GPU allows %" PRIu64,
				      demand->amount, demand_units[kind], limits.most[kind]);
		else
			buffer_printf(reason, "a wavefront size of %d, which a %s does not have",
				      kind == DEMAND_WAVE32 ? 32 : 64,
				      attempt->gpu->gpu->target.processor);
		return VERDICT_NO;
	}
	return VERDICT_YES;
}
