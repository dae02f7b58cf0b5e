#include "daemon/monitor/jobs/interval.h"

#include "proto/util/json.h"

#include <math.h>

static double get_figure(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

double interval_busy_percent(const struct interval *interval, int partition)
{
	const json_t *loads = json_object_get(interval->after, "partition_busy_percent");
	const json_t *own = partition < 0 ? NULL : json_array_get(loads, (size_t)partition);

	return json_is_number(own) ? json_number_value(own)
				   : get_figure(interval->after, "busy_percent");
}

/* Radeons and APUs have no energy counter, so theirs comes from the mean power. */
double interval_energy_joules(const struct interval *interval)
{
	double joules = get_figure(interval->after, "energy_joules") -
			get_figure(interval->before, "energy_joules");
	double both_watts = get_figure(interval->after, "power_watts") +
			    get_figure(interval->before, "power_watts");

	return joules >= 0 ? joules : both_watts / 2 * interval->seconds;
}

/* Reasons can hold at the same time, so this is the time under the one that held longest. */
double interval_throttled_seconds(const struct interval *interval)
{
	const json_t *earlier = json_object_get(interval->before, "throttle"), *reason;
	double longest = NAN;
	size_t i;

	json_array_foreach(json_object_get(interval->after, "throttle"), i, reason) {
		const json_t *before = json_array_get(earlier, i);
		double seconds = get_figure(reason, "seconds") - get_figure(before, "seconds");

		/* Without a counter, the reason's state at the end stands for all of the time. */
		if (isnan(seconds) || seconds < 0 ||
		    !json_is(before, "reason", json_get_text(reason, "reason")))
			seconds = json_get_bool(reason, "active") ? interval->seconds : 0;
		if (isnan(longest) || seconds > longest)
			longest = seconds;
	}
	return longest > interval->seconds ? interval->seconds : longest;
}
