/* The tables of metrics, each named for the method whose result it reads. */
#pragma once

#include "client/common/metrics/family.h"

extern const struct scope query_scopes[], status_scopes[], health_scopes[], processes_scopes[],
	stats_scopes[];

/* This one reads {"up": BOOLEAN}. */
extern const struct scope up_scopes[];
