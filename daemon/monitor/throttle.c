/*
 * Radeons, MI100 and MI200 give a bit for each limit that is in force at the moment. MI300 and
 * newer APUs count the ticks for which each was, and two tables then give a share of the time.
 */
#include "daemon/monitor/throttle.h"

#include "daemon/monitor/counter.h"
#include "proto/model/field.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>
#include <sys/param.h>

#define BITS(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))
#define HOTSPOT_BIT BITS(36, 36)
/* No card throttles for a hotspot that is cooler than this. */
#define HOTSPOT_LIMIT_MIN_CELSIUS 90

#define TICKS_PER_SECOND 1000.0
#define NS_PER_TICK 1000000
/* A shorter time gives too coarse a share, so the last one stands until this many have passed. */
#define WINDOW_TICKS_MIN 100

/* The bits are the SMU_THROTTLER_*_BIT of Linux's amdgpu_smu.h. */
static const struct reason {
	const char *name;
	uint64_t bits;
	enum metric_id first_residency;
	unsigned int residencies;
} reasons[] = {
	{ "power", BITS(0, 15), METRIC_POWER_RESIDENCY, 1 },
	{ "current", .bits = BITS(16, 31) },
	{ "thermal", BITS(32, 55), METRIC_PROCHOT_RESIDENCY, 4 },
	{ "other", .bits = BITS(56, 63) },
};

struct share {
	double ticks;	/* the running total */
	double percent; /* of the last window; negative if that is unknown */
};

struct throttle {
	bool started;
	struct gpu_metrics window_start;
	struct share shares[ARRAY_SIZE(reasons)];
};

struct throttle *throttle_new(void)
{
	return xcalloc(1, sizeof(struct throttle));
}

void throttle_free(struct throttle *throttle)
{
	free(throttle);
}

static json_t *describe_bits(const struct gpu_metrics *table)
{
	uint64_t bits = gpu_metrics_get(table, METRIC_THROTTLE_BITS);
	uint64_t hotspot = gpu_metrics_get(table, METRIC_HOTSPOT_CELSIUS);
	json_t *list = json_array();

	/* RDNA 3 cards set this bit even when they are idle and cool. */
	if (hotspot < HOTSPOT_LIMIT_MIN_CELSIUS || hotspot == METRIC_ABSENT)
		bits &= ~HOTSPOT_BIT;
	array_foreach(reason, reasons) {
		json_t *entry = json_object();

		json_put(entry, "reason", json_string(reason->name));
		json_put(entry, "active", json_boolean(bits & reason->bits));
		json_array_append_new(list, entry);
	}
	return list;
}

/* An APU counts no ticks of its own, so the driver's clock stands in for them. */
static uint64_t get_ticks(const struct gpu_metrics *table)
{
	uint64_t ns = gpu_metrics_get(table, METRIC_CLOCK_NS);

	return ns == METRIC_ABSENT ? gpu_metrics_get(table, METRIC_TICKS) : ns / NS_PER_TICK;
}

/* Some MI300X firmware counts every tick as a throttled one, even while the GPU is idle. */
static bool has_residencies(const struct gpu_metrics *table)
{
	uint64_t ticks = get_ticks(table);

	return ticks != METRIC_ABSENT &&
	       (!ticks || gpu_metrics_get(table, METRIC_POWER_RESIDENCY) != ticks);
}

/*
 * The ticks for which @reason held since @before, or since the counters began if that is NULL.
 * Its limits overlap in time, so the one that held longest counts. Negative if none is known.
 */
static double count_ticks(const struct reason *reason, const struct gpu_metrics *before,
			  const struct gpu_metrics *now)
{
	double longest = -1;

	for (unsigned int r = 0; r < reason->residencies; r++) {
		enum metric_id id = reason->first_residency + r;
		const struct metric *metric = &now->items[id];

		for (unsigned int i = 0; i < metric->count; i++) {
			uint64_t start = before ? before->items[id].values[i] : 0;
			uint64_t end = metric->values[i];

			if (start != METRIC_ABSENT && end != METRIC_ABSENT)
				longest = MAX(longest,
					      (double)counter_increase(start, end, metric->width));
		}
	}
	return longest;
}

static void start_counting(struct throttle *throttle, const struct gpu_metrics *table)
{
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		throttle->shares[i] =
			(struct share){ MAX(0, count_ticks(&reasons[i], NULL, table)), -1 };
	throttle->window_start = *table;
	throttle->started = true;
}

static void advance_window(struct throttle *throttle, const struct gpu_metrics *table)
{
	const struct metric *own_ticks = &table->items[METRIC_TICKS];
	uint64_t start = get_ticks(&throttle->window_start), end = get_ticks(table);
	double window =
		(double)counter_increase(start, end, own_ticks->count ? own_ticks->width : 8);

	if (end >= start && window < WINDOW_TICKS_MIN)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		struct share *share = &throttle->shares[i];
		double held = MIN(window, count_ticks(&reasons[i], &throttle->window_start, table));

		share->ticks += MAX(0, held);
		share->percent = window >= WINDOW_TICKS_MIN ? 100 * held / window : -1;
	}
	throttle->window_start = *table;
}

static json_t *describe_share(const struct reason *reason, const struct share *share)
{
	json_t *entry = json_object();

	json_put(entry, "reason", json_string(reason->name));
	if (share->percent >= 0) {
		json_put(entry, "active", json_boolean(share->percent > 0));
		json_put(entry, "percent", json_real((int)(share->percent * 100 + 0.5) / 100.0));
	}
	json_put(entry, "seconds", json_real(share->ticks / TICKS_PER_SECOND));
	return entry;
}

json_t *throttle_update(struct throttle *throttle, const struct gpu_metrics *table)
{
	json_t *list;

	if (gpu_metrics_get(table, METRIC_THROTTLE_BITS) != METRIC_ABSENT)
		return describe_bits(table);
	if (!has_residencies(table))
		return NULL;
	if (throttle->started)
		advance_window(throttle, table);
	else
		start_counting(throttle, table);
	list = json_array();
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (count_ticks(&reasons[i], NULL, table) >= 0)
			json_array_append_new(list,
					      describe_share(&reasons[i], &throttle->shares[i]));
	return field_from_list(list);
}
