/* The evaluator with its memory, the clocks and the state file. */
#pragma once

#include "daemon/health/evaluate.h"

struct health;

struct health_settings {
	const char *state_path; /* NULL to begin with no memory, and save none */
	int64_t period_ms, settle_ms;
};

/* @backup, which may be NULL, is what health_memory() gave before the daemon was restarted. */
struct health *health_new(const struct health_settings *settings, const json_t *backup);
void health_free(struct health *health); /* accepts NULL */

void health_observe(struct health *health, const struct survey *survey, const struct config *config,
		    const struct observation *observation);

/* As evaluate_problems(). What they rest on has been saved by the time that this returns. */
json_t *health_list_problems(struct health *health, const struct survey *survey,
			     const struct config *config, const json_t *others);

/* As evaluate_clear(). */
void health_clear(struct health *health, const struct survey *survey, const json_t *problem);

/* The memory as last saved. Its "serial" rises at each change. Borrowed. */
const json_t *health_memory(const struct health *health);
