/*
 * The evaluator. These are pure functions of their input and of the memory, which they bring up to
 * date: they read no file and no clock. So a daemon that restarts with the same memory gives the
 * same verdict.
 */
#pragma once

#include "daemon/config.h"
#include "daemon/inventory/survey.h"
#include "daemon/monitor/observation.h"

struct health_input {
	const struct survey *survey;
	const struct config *config;
	int64_t period_ms, settle_ms;
	int64_t uptime_ms, time_ms; /* now, by the monotonic clock and by the time of day */
};

/* Takes note of one physical GPU's readings. */
void evaluate_observation(json_t *memory, const struct health_input *input,
			  const struct observation *observation);

/* A new array of all problems that stand, errors first. @others, which may be NULL, join them. */
json_t *evaluate_problems(json_t *memory, const struct health_input *input, const json_t *others);

/* Accepts the damage that a standing @problem reports. Only new damage will raise it again. */
void evaluate_clear(json_t *memory, const struct health_input *input, const json_t *problem);
