#include "daemon/inventory/probe-plan.h"

#include <sys/param.h>

/* The wait after a failure doubles from one period up to this, which is 10 minutes by default. */
#define BACK_OFF_PERIODS_MAX 120
#define DOUBLINGS_MAX 7
/* A package manager replaces the runtime's files within moments of each other. */
#define RUNTIME_SETTLE_MS 2000

void probe_plan_init(struct probe_plan *plan, uint64_t settle_ms, uint64_t period_ms)
{
	*plan = (struct probe_plan){ .settle_ms = settle_ms,
				     .period_ms = period_ms,
				     .asked = true };
}

void probe_plan_ask(struct probe_plan *plan)
{
	plan->asked = true;
}

static void wait_until_settled(struct probe_plan *plan, uint64_t settled_at)
{
	plan->settled_at = MAX(plan->settled_at, settled_at);
	plan->changed = true;
}

void probe_plan_gpus_changed(struct probe_plan *plan, uint64_t now)
{
	wait_until_settled(plan, now + plan->settle_ms);
}

void probe_plan_runtime_changed(struct probe_plan *plan, uint64_t now)
{
	wait_until_settled(plan, now + MIN(plan->settle_ms, RUNTIME_SETTLE_MS));
}

void probe_plan_started(struct probe_plan *plan)
{
	plan->running = true;
	plan->asked = plan->changed = false;
}

/* Even after a success a GPU may be left unexplained, and the next probe must not come at once. */
void probe_plan_ended(struct probe_plan *plan, uint64_t now, bool failed)
{
	unsigned int doublings = failed ? MIN(plan->failures, DOUBLINGS_MAX) : 0;

	plan->running = false;
	plan->failures = failed ? plan->failures + 1 : 0;
	plan->retry_at = now + plan->period_ms * MIN(1U << doublings, BACK_OFF_PERIODS_MAX);
}

uint64_t probe_plan_due_at(const struct probe_plan *plan, bool needed)
{
	if (plan->running)
		return PROBE_NEVER;
	if (plan->asked)
		return 0;
	if (!needed)
		return PROBE_NEVER;
	return plan->changed ? plan->settled_at : MAX(plan->settled_at, plan->retry_at);
}

bool probe_plan_failure_is_confirmed(const struct probe_plan *plan, uint64_t now, bool has_child)
{
	return plan->failures > 1 ||
	       (plan->failures && has_child && !plan->running && now >= plan->retry_at);
}
