/*
 * When the runtime is asked again. These are the node's rules alone, with no timer or process, and
 * all times are milliseconds on one clock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PROBE_NEVER UINT64_MAX

struct probe_plan {
	uint64_t settle_ms, period_ms;
	uint64_t settled_at, retry_at;
	unsigned int failures; /* in a row */
	bool asked;	       /* a probe is due at once */
	bool running;
	bool changed; /* the node has changed since the last probe began */
};

/* The first probe is due at once. */
void probe_plan_init(struct probe_plan *plan, uint64_t settle_ms, uint64_t period_ms);

/* What can happen. */
void probe_plan_ask(struct probe_plan *plan);
void probe_plan_gpus_changed(struct probe_plan *plan, uint64_t now);
void probe_plan_runtime_changed(struct probe_plan *plan, uint64_t now);
void probe_plan_started(struct probe_plan *plan);
void probe_plan_ended(struct probe_plan *plan, uint64_t now, bool failed);

/* When to start the next probe. @needed says that one could tell us something new. */
uint64_t probe_plan_due_at(const struct probe_plan *plan, bool needed);

/*
 * Whether the runtime fails for good: a retry has failed too, or cannot be made because
 * the child of the failed probe is still there.
 */
bool probe_plan_failure_is_confirmed(const struct probe_plan *plan, uint64_t now, bool has_child);
