/* What the sampler has learnt about one physical GPU in one round. */
#pragma once

#include "daemon/monitor/sensors.h"
#include "proto/model/inventory.h"

enum timing {
	TIMING_PROMPT,
	TIMING_LATE,	/* the sample came, but after its round had ended without it */
	TIMING_OVERDUE, /* the round is ending without it, so the sample is empty */
	TIMING_HUNG,	/* likewise, and an earlier round has already done so */
};

struct observation {
	const struct gpu *gpu; /* its first partition */
	const struct sample *sample;
	enum timing timing;
	int64_t period; /* the number of the period, counted from boot */
	bool periodic;	/* it was not taken for a client */
};
