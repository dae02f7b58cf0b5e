#include "client/codeobj/judge/chosen-code.h"

#include <inttypes.h>

static const char *const units[LIMIT_COUNT] = {
	[LIMIT_LDS_BYTES] = "bytes of LDS",	 [LIMIT_WORKGROUP] = "work-items in a workgroup",
	[LIMIT_WORKGROUP_X] = "work-items in x", [LIMIT_WORKGROUP_Y] = "work-items in y",
	[LIMIT_WORKGROUP_Z] = "work-items in z",
};

void test_launch(const struct chosen_code *chosen, struct finding *out)
{
	const struct gpu_limits limits = gpu_limits(chosen->gpu->gpu);

	for (int limit = 0; limit < LIMIT_COUNT; limit++) {
		const struct demand *demand = &chosen->summary->demands[limit];

		if (demand->amount <= limits.most[limit])
			continue;
		conclude(out, VERDICT_NO, "the code loads, but kernel %s needs ", demand->kernel);
		if (units[limit])
			buffer_printf(&out->reason, "%" PRIu64 " %s, and the GPU allows %" PRIu64,
				      demand->amount, units[limit], limits.most[limit]);
		else
			buffer_printf(&out->reason,
				      "a wavefront size of %d, which a %s does not have",
				      limit == LIMIT_WAVE32 ? 32 : 64,
				      chosen->gpu->gpu->target.processor);
		return;
	}
}
